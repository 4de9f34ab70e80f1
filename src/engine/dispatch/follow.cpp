#include "engine/dispatch/follow.hpp"

#include "engine/core/branch_hints.hpp"
#include "engine/dispatch/fast_growth.hpp"
#include "engine/engine.hpp"
#include "engine/translate/tiers.hpp"

namespace eaves::engine {
namespace {

bool try_hooked_returns(Thread& thread) {
  while (thread.is_at_hooked_return())
    if (rarely(!thread.return_hook->try_leave(thread))) return false;
  return true;
}

bool try_entering(const Hook& hook, Thread& thread, const Link& link) {
  return usually(hook.try_enter != nullptr) && usually(hook.try_enter(thread, link));
}

bool try_taking(Thread& thread, const Link& link) {
  const std::uint8_t* code = link.code.load(std::memory_order_acquire);
  const Hook* hook = link.hook;
  if (code == nullptr || (hook != nullptr && !try_entering(*hook, thread, link))) return false;
  take(thread, link, code);
  return true;
}

void arrive(Thread& thread, const Link& link, const std::uint8_t* code) {
  if (rarely(link.pushes_shadow_entry))
    thread.push_shadow_entry(thread.regs[rsp], thread.context, link.counter);
  ++thread.counter(thread.taken = link.counter);
  thread.context = link.context;
  thread.code = code;
}

bool try_move(Thread& thread, const Exit& exit, const Exit::ByLink& move) {
  Context& source = *thread.context;
  if (move.counted_early != 0)
    --thread.counter(move.counted_early);
  else if (add_heat(source, 1))
    thread.hot = &source;
  const Counter call = exit.move.kind == Move::Kind::ret ? pop_shadow_entry(thread) : 0;
  if (thread.hot != nullptr) return false;

  Link* link = try_link(thread);
  if (link == nullptr) return try_new_case(thread) || try_new_callee(thread);
  if (move.counted_early != 0) ++link->times_counted_early;
  // Optimised code that still leads to a link that has been replaced is worth making again.
  if (move.counted_early != 0 && move.counted_early != link->counter && add_heat(source, 1))
    thread.hot = &source;
  if (call != 0 && link->from == Move::after_call().from && link->is_plain())
    thread.counter(cached_return_of(call)) = static_cast<std::int64_t>(word(link));
  // Most links are taken only once, so a link gets a slot only when it is taken again.
  if (move.link_slot != 0 && link->from == exit.move.from && link->hook == nullptr)
    keep_link(thread, *link, move.link_slot);
  if (exit.context == nullptr && thread.counter(link->counter) % FastDispatch::period == 0)
    add_heat(source, FastDispatch::period);
  return true;
}

// Adds to the context's heat and resumes the loop, unless the dispatcher has more to do.
bool try_warming(Thread& thread, const Exit::WarmLoop& loop) {
  Context& context = *thread.context;
  if (context.optimised || context.routine->retired || thread.engine->clients.want_warm_loops ||
      add_heat(context, FastDispatch::period))
    return false;
  thread.code = loop.target_code;
  return true;
}

}  // namespace

Counter pop_shadow_entry(Thread& thread) {
  const Address slot = thread.regs[rsp] - sizeof(Address) - thread.move.popped;
  ShadowEntry* top = thread.shadow_top;
  while (top->slot < slot) ++top;
  if (top->slot != slot) {
    // From a cold context, only the stale entries lead to the frame that the return goes to.
    if (!thread.context->cold) thread.shadow_top = top;
    return 0;
  }
  const ShadowEntry entry = *top;
  thread.shadow_top = top + 1;
  thread.context = entry.context;
  thread.move = Move::after_call();
  return entry.call;
}

void take_over(Thread& thread, Context& opener, const Move& move, Address body) {
  const Address slot = thread.regs[rsp];
  if (thread.move.kind == Move::Kind::call) {
    thread.push_shadow_entry(slot, thread.context);
  } else {
    // After a tail call, the body returns to where the jumping function would have returned.
    while (thread.shadow_top->slot < slot) ++thread.shadow_top;
    Context* caller = thread.context->called().parent;
    if (thread.shadow_top->slot != slot)
      thread.push_shadow_entry(slot, caller != nullptr ? caller : thread.context);
  }
  thread.context = &opener;
  thread.go(move, body);
}

void take(Thread& thread, const Link& link, const std::uint8_t* code) {
  // Optimised code may have pushed an entry for a link that this one replaces.
  if (thread.move.kind == Move::Kind::call && thread.shadow_top->slot == thread.regs[rsp])
    ++thread.shadow_top;
  arrive(thread, link, code);
}

Link* try_link(Thread& thread) {
  if (!try_hooked_returns(thread)) return nullptr;
  Link* link = Links::find(thread.context, thread.move, thread.target);
  if (link != nullptr && link->redirects()) {
    if (thread.engine->clients.want_handovers) return nullptr;
    link->hook->try_enter(thread, *link);
    link = Links::find(thread.context, thread.move, thread.target);
  }
  return link != nullptr && try_taking(thread, *link) ? link : nullptr;
}

[[gnu::flatten, gnu::noinline]] bool follow_link(Thread& thread) {
  const Exit& exit = thread.engine->cache.exit(thread.exit);
  if (exit.context != nullptr) thread.context = exit.context;
  if (exit.target != Exit::in_thread) thread.target = exit.target;
  thread.move = exit.move;
  if (const auto* move = exit.as<Exit::ByLink>()) {
    if (move->arc != 0) ++thread.counter(move->arc);
    return try_move(thread, exit, *move);
  }
  if (exit.as<Exit::WatchedFlop>() != nullptr) return try_link(thread) != nullptr;
  if (const auto* edge = exit.as<Exit::Edge>()) return try_new_page(thread, *edge);
  const auto* loop = exit.as<Exit::WarmLoop>();
  return loop != nullptr && try_warming(thread, *loop);
}

// No translation could take the link any faster, so this adds no heat unless the link is outdated.
[[gnu::flatten]] bool follow_hooked_link(Thread& thread, const Exit& exit) {
  const Link& link = *exit.as<Exit::ByLink>()->hooked;
  thread.context = exit.context;
  thread.target = exit.target;
  thread.move = exit.move;
  const std::uint8_t* code = link.code.load(std::memory_order_acquire);
  const Hook* hook = link.hook;
  if (rarely(code == nullptr)) return follow_link(thread);
  if (exit.move.kind == Move::Kind::ret) {
    if (rarely(hook != nullptr) || rarely(!exit.context->has_hooked_return) ||
        rarely(thread.shadow_top->slot < thread.regs[rsp]))
      return follow_link(thread);
    if (!try_hooked_returns(thread)) return false;
  } else {
    if (rarely(hook == nullptr) || rarely(thread.is_at_hooked_return())) return follow_link(thread);
    if (!try_entering(*hook, thread, link)) return false;
  }
  arrive(thread, link, code);
  return true;
}

}  // namespace eaves::engine
