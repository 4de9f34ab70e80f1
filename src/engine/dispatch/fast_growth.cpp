#include "engine/dispatch/fast_growth.hpp"

#include "engine/dispatch/cold_paths.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/engine.hpp"
#include "engine/translate/tiers.hpp"

namespace eaves::engine {
namespace {

// Whether two pages of counters, the records of a context or of two links, and `arena_bytes` all
// fit in memory that is mapped already.
bool has_room(const Engine& engine, std::size_t arena_bytes) {
  return engine.arena.has_room(arena_bytes) &&
         engine.threads.has_room(2 * format::slots_per_page) &&
         engine.journal.has_room(2 * (sizeof(format::RecordHead) + sizeof(format::TallyRecord)));
}

std::size_t bytes_for_callee(const Context& caller, const Routine& routine) {
  return sizeof(Context) + align_up(routine.page_capacity * sizeof(Counter), alignof(Context)) +
         2 * sizeof(Link) + Links::bytes_to_publish(caller);
}

// Points the link at the best translation of `basic_block`, publishes it, and returns that code.
const std::uint8_t* publish(Engine& engine, Link& link, const BasicBlock& basic_block) {
  const std::uint8_t* code = best_code(*link.context, link.target, basic_block.code);
  link.code.store(code, std::memory_order_relaxed);
  engine.links.publish(link);
  return code;
}

// This link also records that the callee may return to `address`, so it is made even if there is no
// code there yet.
void add_shared_return(Engine& engine, Context& callee, Address address) {
  Link& link = engine.links.add(callee, Move::shared_return(), address, *callee.parent,
                                capture::Arrival::resume);
  const BasicBlock* basic_block = engine.routines.recent_block(address);
  if (basic_block != nullptr && basic_block->routine == callee.parent->routine)
    publish(engine, link, *basic_block);
  else
    engine.links.publish(link);
}

}  // namespace

[[gnu::flatten]] bool try_new_callee(Thread& thread) {
  const Move& move = thread.move;
  const bool is_call = move.kind == Move::Kind::call;
  if ((!is_call && move.kind != Move::Kind::jump) || thread.is_at_hooked_return()) return false;
  Engine& engine = *thread.engine;
  Context& caller = *thread.context;
  if (is_call && may_have_moved_frame(thread)) return false;
  // A client decides where an interpreter's calls lead, even if a tail call has led into it.
  if (const Module* module = caller.routine->module; module != nullptr && module->watches_flops())
    return false;
  const Locked locked(engine.lock);
  const BasicBlock* basic_block = engine.routines.recent_block(thread.target);
  if (basic_block == nullptr || basic_block->code == nullptr) return false;
  Routine& routine = *basic_block->routine;
  if (!routine.is_ordinary || routine.entry != thread.target ||
      (engine.clients.want_indirect_calls && !move.direct) || caller.routine->retired ||
      !has_room(engine, bytes_for_callee(caller, routine)) ||
      Links::find(&caller, move, thread.target) != nullptr)
    return false;
  Context* callee = engine.contexts.plain_child(caller, routine, move);
  if (callee == nullptr) return false;
  const bool is_cold_call = is_call && callee->cold;
  const bool is_shared = !is_cold_call && callee->incoming != nullptr;
  if (is_shared &&
      !has_room(engine, bytes_for_callee(caller, routine) + Links::bytes_to_publish(*callee)))
    return false;

  Link& link =
      engine.links.add(caller, move, thread.target, *callee,
                       is_call ? capture::Arrival::call : capture::Arrival::jump, is_cold_call);
  take(thread, link, publish(engine, link, *basic_block));
  link_return_early(engine, link, move);
  return true;
}

[[gnu::flatten]] bool try_new_case(Thread& thread) {
  const Move& move = thread.move;
  Context& context = *thread.context;
  const Routine& routine = *context.routine;
  if (move.kind != Move::Kind::jump || !routine.is_ordinary ||
      !routine.bounds->holds(thread.target) || thread.is_at_hooked_return())
    return false;
  Engine& engine = *thread.engine;
  const Locked locked(engine.lock);
  const BasicBlock* basic_block = engine.routines.recent_block(thread.target);
  if (basic_block == nullptr || basic_block->code == nullptr || basic_block->routine != &routine ||
      !has_room(engine, sizeof(Link) + Links::bytes_to_publish(context)) ||
      Links::find(&context, move, thread.target) != nullptr)
    return false;
  Link& link = engine.links.add(context, move, thread.target, context, capture::Arrival::branch);
  take(thread, link, publish(engine, link, *basic_block));
  return true;
}

[[gnu::flatten]] void keep_link(Thread& thread, const Link& link, std::uint32_t slot) {
  Context& source = *link.source;
  if (!source.has_page(slot)) {
    const Locked locked(thread.engine->lock);
    if (!has_room(*thread.engine, 0)) return;
    thread.engine->contexts.counter_for(source, slot);
  }
  thread.counter(source.counter(slot)) = static_cast<std::int64_t>(word(&link));
}

// Backward edges are left to the dispatcher, where clients notice loops.
[[gnu::flatten]] bool try_new_page(Thread& thread, const Exit::Edge& edge) {
  if (thread.target <= thread.move.from) return false;
  Engine& engine = *thread.engine;
  Context& context = *thread.context;
  const Locked locked(engine.lock);
  if (edge.target_code == nullptr || edge.counter_slot == 0 || context.routine->retired ||
      !has_room(engine, 0))
    return false;
  ++thread.counter(engine.contexts.counter_for(context, edge.counter_slot));
  thread.code = edge.target_code;
  return true;
}

[[gnu::flatten]] Context* usual_caller(const Context& callee) {
  const Context& called = callee.called();
  if (called.call_length == 0 || returns_to_dispatcher(callee)) return nullptr;
  // In recursion, deeper levels return to the same address.
  const Routine* routine = called.parent->routine;
  return routine != called.routine && routine != callee.routine ? called.parent : nullptr;
}

[[gnu::flatten]] void link_return_early(Engine& engine, const Link& arrival, const Move& move) {
  Context& callee = *arrival.context;
  if (callee.parent != arrival.source) return;
  if (arrival.next_incoming != nullptr) {
    if (move.kind == Move::Kind::call && arrival.is_plain() && callee.site != move.from)
      add_shared_return(engine, callee, move.from + move.length);
    return;
  }
  Context* caller = callee.routine->has_return ? usual_caller(callee) : nullptr;
  if (caller == nullptr) return;
  const Address address = callee.called().site + callee.called().call_length;
  const BasicBlock* basic_block = engine.routines.recent_block(address);
  if (basic_block == nullptr || basic_block->routine != caller->routine) return;
  publish(
      engine,
      engine.links.add(callee, Move::usual_return(), address, *caller, capture::Arrival::resume),
      *basic_block);
}

}  // namespace eaves::engine
