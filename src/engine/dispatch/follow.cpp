#include "engine/dispatch/follow.hpp"

#include "engine/dispatch/fast_growth.hpp"
#include "engine/engine.hpp"
#include "engine/thread/hook.hpp"

namespace eaves::engine {
namespace {

bool try_move(Thread& thread, const Exit& exit) {
  Context& source = *thread.context;
  if (exit.prepaid != 0)
    --thread.counter(exit.prepaid);
  else if (++source.heat >= source.hot_at)
    thread.hot = &source;
  if (exit.move.kind == Move::Kind::ret) pop_shadow_entry(thread);
  if (thread.hot != nullptr) return false;

  Link* link = try_link(thread);
  if (link == nullptr) return try_new_case(thread) || try_new_callee(thread);
  if (exit.prepaid != 0) ++link->prepaid;
  // Most links are taken only once, so none is kept as it is made.
  if (exit.slot != 0 && link->from == exit.move.from && link->is_plain())
    keep_link(thread, *link, exit.slot);
  if (exit.context == nullptr && thread.counter(link->counter) % FastDispatch::period == 0)
    source.heat += FastDispatch::period;
  return true;
}

// Returns whether the link can be taken without the engine's lock, in spite of its hook.
bool try_hook(Thread& thread, const Link& link) {
  if (link.operation != nullptr) return mpi::try_enter(thread, link);
  const Hook* hook = link.hook();
  return hook != nullptr &&
         (hook->is_bare || (hook->try_entered != nullptr &&
                            hook->try_entered(*thread.engine, thread, *link.context)));
}

// As long as there is nothing to do but add to the heat.
bool try_warming(Thread& thread, const Exit& exit) {
  Context& context = *thread.context;
  if (context.heat + FastDispatch::period >= context.hot_at || context.optimised ||
      context.routine->retired || thread.engine->watch != nullptr)
    return false;
  context.heat += FastDispatch::period;
  thread.code = pointer_to(exit.resume);
  return true;
}

}  // namespace

void pop_shadow_entry(Thread& thread) {
  const Address slot = thread.regs[rsp] - sizeof(Address) - thread.move.popped;
  while (thread.shadow_top->slot < slot) ++thread.shadow_top;
  if (thread.shadow_top->slot != slot) return;
  thread.context = thread.shadow_top++->context;
  thread.move = Move::after_call();
}

void take(Thread& thread, const Link& link, const std::uint8_t* code) {
  if (link.pushes_shadow_entry)
    thread.push_shadow_entry(thread.regs[rsp], thread.context, link.counter);
  ++thread.counter(thread.taken = link.counter);
  thread.context = link.context;
  thread.code = code;
}

Link* try_link(Thread& thread) {
  if (thread.regs[rsp] == thread.mpi_return && thread.mpi_return != 0 && !mpi::try_leave(thread))
    return nullptr;
  Link* link = Links::find(thread.context, thread.move, thread.target);
  if (link != nullptr && link->adopts()) {
    thread.engine->handovers.adopt(thread, *link);
    link = Links::find(thread.context, thread.move, thread.target);
  }
  if (link == nullptr) return nullptr;
  const Hook* hook = link->hook();
  const std::uint8_t* code = link->code.load(std::memory_order_acquire);
  if (code == nullptr || (link->hooked && !try_hook(thread, *link))) return nullptr;
  take(thread, *link, code);
  if (hook != nullptr && hook->is_bare) hook->entered(*thread.engine, thread);
  return link;
}

[[gnu::flatten]] bool follow_link(Thread& thread) {
  const Exit& exit = thread.engine->cache.exit(thread.exit);
  if (exit.context != nullptr) thread.context = exit.context;
  if (exit.target != Exit::in_thread) thread.target = exit.target;
  thread.move = exit.move;
  switch (exit.kind) {
    case Exit::Kind::move: return try_move(thread, exit);
    case Exit::Kind::edge: return try_new_page(thread);
    case Exit::Kind::warm: return try_warming(thread, exit);
    default: return false;
  }
}

}  // namespace eaves::engine
