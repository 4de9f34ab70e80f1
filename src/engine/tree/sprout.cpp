#include "engine/tree/sprout.hpp"

#include "engine/engine.hpp"
#include "engine/hooks/hook.hpp"
#include "engine/tree/follow.hpp"

namespace eaves::engine {
namespace {

// For a page of counters, the record of that or of a context, and `arena_bytes`.
bool has_room(const Engine& engine, std::size_t arena_bytes) {
  return engine.arena.has_room(arena_bytes) && engine.threads.has_room(format::slots_per_page) &&
         engine.journal.has_room(sizeof(format::RecordHead) + sizeof(format::ContextRecord));
}

std::size_t bytes_for_callee(const Context& caller, const Routine& routine) {
  return sizeof(Context) + align_up(routine.page_capacity * sizeof(Counter), alignof(Context)) +
         2 * sizeof(Link) + Links::bytes_to_publish(caller);
}

}  // namespace

[[gnu::flatten]] bool try_new_callee(Thread& thread) {
  const Move& move = thread.move;
  const bool is_call = move.kind == Move::Kind::call;
  if ((!is_call && move.kind != Move::Kind::jump) || thread.regs[rsp] == thread.mpi_return)
    return false;
  Engine& engine = *thread.engine;
  Context& caller = *thread.context;
  const Locked locked(engine.lock);
  const Run* run = engine.routines.recent_run(thread.target);
  if (run == nullptr || run->code == nullptr) return false;
  Routine& routine = *run->routine;
  if (!routine.is_ordinary || routine.entry != thread.target || routine.region != nullptr ||
      caller.routine->retired || !has_room(engine, bytes_for_callee(caller, routine)) ||
      Links::find(&caller, move, thread.target) != nullptr)
    return false;
  Context* callee = engine.contexts.plain_child(caller, routine, move);
  if (callee == nullptr) return false;

  Link& link = engine.links.add(caller, move, thread.target, *callee,
                                is_call ? capture::Arrival::call : capture::Arrival::jump);
  link.code.store(run->code, std::memory_order_relaxed);
  engine.links.publish(link);
  foresee_return(engine, *callee);
  take(thread, link, run->code);
  return true;
}

// A backward edge goes the long way, which is where loops are noticed.
[[gnu::flatten]] bool try_new_page(Thread& thread) {
  if (thread.target <= thread.move.from) return false;
  Engine& engine = *thread.engine;
  Context& context = *thread.context;
  const Locked locked(engine.lock);
  const Exit& edge = engine.cache.stored_exit(thread.exit);
  if (edge.jump.end != 0 || context.routine->retired || !has_room(engine, 0)) return false;
  ++thread.counter(engine.contexts.counter_for(context, edge.slot));
  thread.code = pointer_to(edge.resume);
  return true;
}

[[gnu::flatten]] void foresee_return(Engine& engine, Context& callee) {
  const Context& called = callee.called();
  if (called.call_length == 0 || !callee.routine->has_return || returns_through_engine(callee))
    return;
  Context& caller = *called.parent;
  const Address address = called.site + called.call_length;
  const Run* run = engine.routines.recent_run(address);
  // In recursion, deeper levels return to the same address.
  if (run == nullptr || run->routine != caller.routine || caller.routine == called.routine ||
      caller.routine == callee.routine)
    return;
  Link& link =
      engine.links.add(callee, Move::usual_return(), address, caller, capture::Arrival::resume);
  const std::uint8_t* optimised = caller.optimised_code(address);
  link.code.store(optimised != nullptr ? optimised : run->code, std::memory_order_relaxed);
  engine.links.publish(link);
}

}  // namespace eaves::engine
