#include "engine/tree/contexts.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/code/loopless.hpp"
#include "engine/tree/cold.hpp"
#include "engine/tree/sharing.hpp"

namespace eaves::engine {
namespace {

using capture::Origin;

std::uint64_t bit_of(const Routine& routine) { return std::uint64_t{1} << routine.id.index % 64; }

bool is_on_path(const Routine& routine, const Context* context) {
  if (!routine.has_callees) return context != nullptr && context->routine == &routine;
  for (; context != nullptr && (context->on_path & bit_of(routine)) != 0; context = context->parent)
    if (context->routine == &routine) return true;
  return false;
}

bool can_have_children(const Context& context) {
  return context.depth < Contexts::max_depth && context.origin != Origin::overflow;
}

}  // namespace

// Routines that jump to each other freely, as an interpreter's do, have too many paths to keep. So
// after a few tail calls, a routine has just one context beneath the call that began the chain.
bool Contexts::ends_long_chain(const Context& context) {
  constexpr int exact_jumps = 6;
  return context.depth >= context.called().depth + exact_jumps;
}

bool Contexts::is_full() const { return count_ >= settings_.max_contexts; }

Context& Contexts::add(Routine& routine, Descent descent) {
  return add(routine, descent, is_on_path(routine, descent.parent));
}

Context& Contexts::add(Routine& routine, Descent descent, bool is_on_path) {
  const auto [parent, origin, site, call_length] = descent;
  const std::uint32_t threshold = settings_.hot_threshold;
  Context& context = arena_.add<Context>();
  context.pages = arena_.zeros<Counter>(routine.page_capacity);
  context.pages[0] = threads_.new_counters(format::slots_per_page);
  context.id = {count_++};
  context.parent = parent;
  context.routine = &routine;
  context.origin = origin;
  context.site = site;
  context.call_length = call_length;
  context.hot_at = threshold != 0 ? threshold : UINT32_MAX;
  context.may_pop_shadow_entry =
      origin == Origin::jump ? parent->may_pop_shadow_entry : origin != Origin::call;
  context.has_hooked_return = origin == Origin::jump && parent->has_hooked_return;
  context.depth = context.distinct = 1;
  context.on_path = bit_of(routine) | (parent != nullptr ? parent->on_path : 0);
  if (parent != nullptr) {
    parent->routine->has_callees = true;
    context.zone = parent->zone;
    context.flat = parent->flat;
    context.is_in_import = parent->is_in_import;
    context.depth += parent->depth;
    context.distinct = parent->distinct + (is_on_path ? 0 : 1);
  }
  context.flat |= origin == Origin::interpreter;
  place(context);
  context.next_of_routine = std::exchange(routine.contexts, &context);
  journal_.add(format::ContextRecord{site, parent != nullptr ? parent->id : capture::ContextId{},
                                     routine.id, context.pages[0], origin, call_length});
  return context;
}

// Decides whether a new context is cold, finds its anchor, and charges it to the budget.
void Contexts::place(Context& context) {
  const Context* parent = context.parent;
  const Origin origin = context.origin;
  if (settings_.context_budget == 0 || origin == Origin::own || context.flat ||
      (parent != nullptr && parent->anchor == nullptr))
    return;
  // A time sample can make a Python line, so those must not bear on the budget.
  context.awaits_flop = origin != Origin::python;
  context.cold = origin == Origin::cold || (parent != nullptr && parent->cold);
  if (context.awaits_flop) ++(context.cold ? cold_count_ : spent_[context.is_in_import]);
  if (origin == Origin::cold) {
    context.parent->has_cold_callees = true;
    context.next_cold = std::exchange(context.routine->cold_contexts, &context);
  }
  const int calls = origin == Origin::python ? UINT8_MAX
                    : parent == nullptr      ? 1
                                        : parent->calls_deep + (origin == Origin::call ? 1 : 0);
  context.calls_deep = static_cast<std::uint8_t>(std::min(calls, UINT8_MAX));
  // In a result, a body and the target of a jump need not lie beneath their parent's row.
  const bool is_anchor = parent == nullptr || context.calls_deep <= settings_.kept_depth ||
                         is_handed_over(origin) ||
                         (origin == Origin::jump && parent->anchor == parent);
  context.anchor = is_anchor && !context.cold ? &context : parent->anchor;
}

bool Contexts::is_past_budget(const Context& caller) const {
  constexpr std::uint32_t times_less_for_imports = 10;
  const std::uint32_t budget =
      settings_.context_budget / (caller.is_in_import ? times_less_for_imports : 1);
  return caller.anchor != nullptr && spent_[caller.is_in_import] >= budget &&
         caller.calls_deep >= settings_.kept_depth;
}

void Contexts::note_flop(Context& context) {
  for (Context* on_path = &context; on_path != nullptr && on_path->awaits_flop;
       on_path = on_path->parent) {
    on_path->awaits_flop = false;
    --spent_[on_path->is_in_import];
  }
}

Context& Contexts::cold_callee(Context& caller, Routine& routine) {
  // Each anchor can come to have a context for every routine, so their number is bounded too.
  constexpr std::uint32_t most_cold_contexts = 100'000;
  Context* anchor = caller.anchor;
  while (cold_count_ >= most_cold_contexts && !anchor->has_cold_callees &&
         anchor->origin == Origin::call)
    anchor = anchor->parent;
  Context* known = cold_context_of(routine, *anchor);
  return known != nullptr ? *known : add(routine, {anchor, Origin::cold}, false);
}

// A piece of its caller stays beneath that, since its work counts as the caller's own.
Context& Contexts::cold_piece(Context& caller, Routine& routine, const Move& move) {
  for (const Context* above = &caller; above->cold; above = above->parent)
    if (above->routine == &routine) return cold_callee(caller, routine);
  return add(routine, {&caller, Origin::call, move.from, move.length});
}

// A cold call of a routine that is on the path might have led to one that folds onto an ancestor.
void Contexts::note_lost_recursion(Context& caller) {
  Context* highest = &caller;
  while (highest->parent != nullptr && highest->parent->distinct == caller.distinct)
    highest = highest->parent;
  if (highest->is_partial) return;
  highest->is_partial = true;
  journal_.add(format::PartialRecord{highest->id});
}

Context& Contexts::root(Routine& routine, Origin origin) {
  constexpr std::array kinds{Origin::thread, Origin::signal, Origin::overflow, Origin::own,
                             Origin::interpreter};
  Context*& root = routine.roots[std::ranges::find(kinds, origin) - kinds.begin()];
  if (root == nullptr) root = &add(routine, {nullptr, origin});
  return *root;
}

Context& Contexts::original_of(Context& context) const {
  const auto known = originals_.find(&context);
  return known != originals_.end() ? *known->second : context;
}

Context* Contexts::known_twin(Context& context, const capture::Zone* zone) const {
  Context& original = original_of(context);
  if (original.zone == zone) return &original;
  const auto known = twins_.find({&original, zone});
  return known != twins_.end() ? known->second : nullptr;
}

Context& Contexts::add_twin(Context& model, Context* parent, const capture::Zone* zone) {
  Context& twin = add(*model.routine, {parent, model.origin, model.site, model.call_length});
  twin.zone = zone;
  twin.is_in_import = model.is_in_import;
  twin.has_hooked_return = model.has_hooked_return;
  if (model.anchor == nullptr) twin.anchor = nullptr;
  Context& original = original_of(model);
  originals_[&twin] = &original;
  twins_[{&original, zone}] = &twin;
  if (parent == nullptr)
    journal_.add(format::ZoneRecord{twin.id, zone->paused}, std::span<const char>(zone->regions));
  return twin;
}

Context& Contexts::twin(Context& context, const capture::Zone* zone) {
  if (context.zone == zone) return context;
  if (Context* known = known_twin(context, zone)) return *known;
  if (context.parent != nullptr && is_full()) return root(*context.routine, Origin::overflow, zone);

  // The path is copied in a loop, because recursion could overflow the engine's stack.
  std::vector<Context*> path;
  Context* copy = nullptr;
  for (Context* model = &context; model != nullptr && copy == nullptr; model = model->parent) {
    copy = known_twin(*model, zone);
    if (copy == nullptr) path.push_back(model);
  }
  for (; !path.empty(); path.pop_back()) copy = &add_twin(*path.back(), copy, zone);
  return *copy;
}

Context* Contexts::shared_child(Context& caller, const Routine& routine, Address site) {
  Context* child = child_to_share(caller, routine, site);
  if (child == nullptr || std::exchange(caller.routine->is_loopless_exact, true)) return child;
  caller.routine->loopless = loopless_parts(routines_, *caller.routine);
  return child_to_share(caller, routine, site);
}

Contexts::Callee Contexts::descend(Context& caller, Routine& routine, Origin origin,
                                   const Move& move, bool must_keep) {
  if (caller.flat) {
    Context* top = &caller;
    while (top->parent != nullptr && top->parent->flat) top = top->parent;
    Context*& shared = shared_[{top, &routine}];
    if (shared == nullptr) shared = &add(routine, {top, Origin::call});
    return {*shared, false};
  }
  if (caller.cold && origin == Origin::call) {
    if (is_full()) return {root(routine, Origin::overflow, caller.zone), false};
    return {
        routine.continues_caller ? cold_piece(caller, routine, move) : cold_callee(caller, routine),
        false};
  }
  const Descent descent = origin == Origin::call ? Descent{&caller, origin, move.from, move.length}
                                                 : Descent{&caller, origin};
  const Folding::Choice folded = folding_.choose(caller, routine, descent.site);
  if (folded.context != nullptr) return {*folded.context, false};
  if (Context* child = origin == Origin::call ? shared_child(caller, routine, move.from) : nullptr)
    return {*child, true};
  if (is_full() || !can_have_children(caller))
    return {root(routine, Origin::overflow, caller.zone), false};
  if (!must_keep && !routine.continues_caller && is_past_budget(caller)) {
    if (is_on_path(routine, &caller)) note_lost_recursion(caller);
    return {cold_callee(caller, routine), false};
  }
  Context& child = add(routine, descent);
  if (folded.level) folding_.add(*folded.level, child);
  return {child, true};
}

bool Contexts::can_fold_jump(const Context& ancestor, const Context& caller, Address site) {
  return ancestor.distinct == caller.distinct &&
         folding_.inlined_beneath(ancestor, caller, site).empty();
}

Context& Contexts::tail(Context& caller, Routine& routine, Address site) {
  const Descent descent{&caller, Origin::jump, site};
  if (!ends_long_chain(caller)) return add(routine, descent);
  Context*& shared = shared_[{&caller.called(), &routine}];
  if (shared == nullptr) shared = &add(routine, descent);
  return *shared;
}

[[gnu::flatten]] Context* Contexts::plain_child(Context& caller, Routine& routine,
                                                const Move& move) {
  const bool is_call = move.kind == Move::Kind::call;
  if (caller.cold && is_call)
    return routine.continues_caller ? nullptr : cold_context_of(routine, *caller.anchor);
  if (caller.flat || is_full() || !can_have_children(caller) ||
      (!is_call && ends_long_chain(caller)) || is_on_path(routine, &caller))
    return nullptr;
  if (Context* child = is_call ? child_to_share(caller, routine, move.from) : nullptr)
    return caller.routine->is_loopless_exact ? child : nullptr;
  if (is_call && !routine.continues_caller && is_past_budget(caller))
    return cold_context_of(routine, *caller.anchor);
  return &add(routine,
              is_call ? Descent{&caller, Origin::call, move.from, move.length}
                      : Descent{&caller, Origin::jump, move.from},
              false);
}

Context& Contexts::successor(Context& context, Address target) {
  Routine* routine = routines_.at(context.routine->entry);
  if (routine == nullptr || !routines_.stays_in(*routine, target)) routine = routines_.at(target);
  const auto known = predecessors_.find(&context);
  Context& first = known != predecessors_.end() ? *known->second : context;
  if (first.routine == routine) return first;
  Context*& successor = successors_[{&first, routine}];
  if (successor == nullptr) {
    successor = &add_successor(context, *routine);
    if (successor->origin == first.origin) predecessors_[successor] = &first;
  }
  return *successor;
}

Context& Contexts::add_successor(Context& retired, Routine& routine) {
  if (is_full()) return root(routine, Origin::overflow, retired.zone);
  Context& successor =
      twin(add(routine, {retired.parent, retired.origin, retired.site, retired.call_length}),
           retired.zone);
  successor.may_pop_shadow_entry = retired.may_pop_shadow_entry;
  successor.has_hooked_return = retired.has_hooked_return;
  return successor;
}

std::uint32_t Contexts::add_slot(Routine& routine, Routine::Slot slot) {
  // Code that is translated again counts where it did before.
  if (routine.is_translated_again) {
    const auto known = std::ranges::find(routine.slots, slot);
    if (known != routine.slots.end())
      return static_cast<std::uint32_t>(format::fixed_slots + (known - routine.slots.begin()));
  }
  const auto index = static_cast<std::uint32_t>(format::fixed_slots + routine.slots.size());
  journal_.add(format::SlotRecord{slot.from, slot.from != 0 ? slot.to : 0, routine.id});
  routine.slots.push_back(slot);
  if (index / format::slots_per_page < routine.page_capacity) return index;

  // The old tables stay, as a thread may still be reading one.
  const std::uint32_t had = std::exchange(routine.page_capacity, 2 * routine.page_capacity + 2);
  for (Context* context = routine.contexts; context != nullptr;
       context = context->next_of_routine) {
    auto* larger = arena_.zeros<Counter>(routine.page_capacity);
    std::copy_n(context->pages, had, larger);
    std::atomic_ref(context->pages).store(larger, std::memory_order_release);
  }
  return index;
}

[[gnu::flatten]] Counter Contexts::counter_for(Context& context, std::uint32_t slot) {
  const std::uint32_t page = slot / format::slots_per_page;
  if (context.pages[page] == 0) {
    const Counter first = threads_.new_counters(format::slots_per_page);
    journal_.add(format::PageRecord{context.id, page, first});
    std::atomic_ref(context.pages[page]).store(first, std::memory_order_release);
  }
  return context.counter(slot);
}

}  // namespace eaves::engine
