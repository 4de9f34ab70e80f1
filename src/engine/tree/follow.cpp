#include "engine/tree/follow.hpp"

#include "engine/engine.hpp"
#include "engine/tree/sprout.hpp"

namespace eaves::engine {

void end_detour(Thread& thread) {
  const Address slot = thread.regs[rsp] - sizeof(Address) - thread.move.popped;
  while (thread.detour->slot < slot) ++thread.detour;
  if (thread.detour->slot != slot) return;
  thread.context = thread.detour++->context;
  thread.move = Move::after_call();
}

void take(Thread& thread, const Link& link, const std::uint8_t* code) {
  if (link.pushes_detour) thread.push_detour(thread.regs[rsp], thread.context, link.counter);
  ++thread.counter(thread.taken = link.counter);
  thread.context = link.context;
  thread.code = code;
}

void adopt(Thread& thread, const Link& link) {
  thread.push_detour(thread.regs[rsp], thread.context);
  thread.context =
      thread.engine->parallel_regions.context_of(*link.context->routine, thread.regs[rdi]);
  thread.move = Move::beginning();
  if (thread.engine->zones.is_behind(thread)) thread.attention = true;
}

bool try_link(Thread& thread) {
  if (thread.regs[rsp] == thread.mpi_return && thread.mpi_return != 0 && !mpi::try_leave(thread))
    return false;
  const Link* link = Links::find(thread.context, thread.move, thread.target);
  if (link != nullptr && link->adopts && !link->context->routine->retired) {
    adopt(thread, *link);
    link = Links::find(thread.context, thread.move, thread.target);
  }
  if (link == nullptr || (link->hooked && link->operation == nullptr)) return false;
  const std::uint8_t* code = link->code.load(std::memory_order_acquire);
  if (code == nullptr || (link->operation != nullptr && !mpi::try_enter(thread, *link)))
    return false;
  take(thread, *link, code);
  return true;
}

[[gnu::flatten]] bool follow_link(Thread& thread) {
  const Exit exit = thread.engine->cache.exit(thread.exit);
  if (exit.context != nullptr) thread.context = exit.context;
  if (exit.target != Exit::in_thread) thread.target = exit.target;
  thread.move = exit.move;
  if (exit.kind != Exit::Kind::move) return exit.kind == Exit::Kind::edge && try_new_page(thread);

  if (exit.prepaid != 0)
    --thread.counter(exit.prepaid);
  else if (++thread.context->heat >= thread.context->hot_at)
    thread.hot = thread.context;
  if (exit.move.kind == Move::Kind::ret) end_detour(thread);
  return thread.hot == nullptr && (try_link(thread) || try_new_callee(thread));
}

}  // namespace eaves::engine
