#include "engine/tree/contexts.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/tree/zones.hpp"

namespace eaves::engine {
namespace {

using capture::Origin;

bool is_on_path(const Routine& routine, const Context* context) {
  if (!routine.has_callees) return false;
  while (context != nullptr && context->routine != &routine) context = context->parent;
  return context != nullptr;
}

// An ancestor can stand for a deeper call only if the same routines are on the path to both.
// Otherwise work would drop out of the totals of the routines in between.
Context* fold_target(Context& caller, const Routine& routine) {
  for (Context* above = &caller; above != nullptr && above->distinct == caller.distinct;
       above = above->parent)
    if (above->routine == &routine) return above;
  return nullptr;
}

}  // namespace

Counter* Contexts::new_page_table(std::uint32_t pages) {
  auto* table =
      static_cast<Counter*>(page_tables_.allocate(pages * sizeof(Counter), alignof(Counter)));
  std::fill_n(table, pages, 0);
  return table;
}

Context& Contexts::add(Context* parent, Routine& routine, Origin origin, Address site) {
  journal_.add(format::ContextRecord{
      {parent != nullptr ? parent->id : capture::ContextId{}, routine.id, origin, site}});
  Context& context = contexts_.add();
  context.id = {contexts_.size() - 1};
  context.parent = parent;
  context.routine = &routine;
  context.origin = origin;
  context.site = site;
  context.hot_at = settings_.hot_threshold != 0 ? settings_.hot_threshold : UINT32_MAX;
  context.returns_by_detour =
      origin == Origin::jump ? parent->returns_by_detour : origin != Origin::call;
  context.watched = origin == Origin::jump && parent->watched;
  context.depth = context.distinct = 1;
  if (parent != nullptr) {
    parent->routine->has_callees = true;
    context.zone = parent->zone;
    context.flat = parent->flat;
    context.depth += parent->depth;
    context.distinct = parent->distinct + (is_on_path(routine, parent) ? 0 : 1);
  }
  context.next_of_routine = std::exchange(routine.contexts, &context);
  if (routine.page_capacity != 0) {
    context.pages = new_page_table(routine.page_capacity);
    counter_for(context, 0);  // the routine's first branch: it would only come back for that
  }
  return context;
}

Context& Contexts::root(Routine& routine, Origin origin) {
  constexpr std::array kinds{Origin::thread, Origin::signal, Origin::overflow, Origin::own};
  Context*& root = routine.roots[std::ranges::find(kinds, origin) - kinds.begin()];
  if (root == nullptr) root = &add(nullptr, routine, origin, 0);
  return *root;
}

Context& Contexts::original_of(Context& context) const {
  const auto known = originals_.find(&context);
  return known != originals_.end() ? *known->second : context;
}

Context* Contexts::known_twin(Context& context, Zone zone) const {
  Context& original = original_of(context);
  if (original.zone == zone) return &original;
  const auto known = twins_.find({&original, zone});
  return known != twins_.end() ? known->second : nullptr;
}

Context& Contexts::add_twin(Context& model, Context* parent, Zone zone) {
  Context& twin = add(parent, *model.routine, model.origin, model.site);
  twin.zone = zone;
  twin.call_length = model.call_length;
  twin.watched = model.watched;
  Context& original = original_of(model);
  originals_[&twin] = &original;
  twins_[{&original, zone}] = &twin;
  if (parent == nullptr)
    journal_.add(format::ZoneRecord{twin.id, zone.paused},
                 std::span<const char>(zones_.describe(zone).regions));
  return twin;
}

Context& Contexts::twin(Context& context, Zone zone) {
  if (context.zone == zone) return context;
  if (Context* known = known_twin(context, zone)) return *known;
  if (context.parent != nullptr && contexts_.size() >= settings_.max_contexts)
    return root(*context.routine, Origin::overflow, zone);

  // Without recursion: a path can be deeper than the engine's stack allows.
  std::vector<Context*> path;
  Context* copy = nullptr;
  for (Context* model = &context; model != nullptr && copy == nullptr; model = model->parent) {
    copy = known_twin(*model, zone);
    if (copy == nullptr) path.push_back(model);
  }
  for (; !path.empty(); path.pop_back()) copy = &add_twin(*path.back(), copy, zone);
  return *copy;
}

Contexts::Callee Contexts::descend(Context& caller, Routine& routine, Origin origin,
                                   const Move& move) {
  if (caller.flat) {
    Context* top = &caller;
    while (top->parent != nullptr && top->parent->flat) top = top->parent;
    Context*& shared = shared_[{top, &routine}];
    if (shared == nullptr) shared = &add(top, routine, Origin::call, 0);
    return {*shared, false};
  }
  if (Context* ancestor = fold_target(caller, routine)) return {*ancestor, false};
  if (contexts_.size() >= settings_.max_contexts || caller.depth >= max_depth ||
      caller.origin == Origin::overflow)
    return {root(routine, Origin::overflow, caller.zone), false};
  Context& child = add(&caller, routine, origin, origin == Origin::call ? move.from : 0);
  if (origin == Origin::call) child.call_length = move.length;
  return {child, true};
}

// Routines that jump to each other freely, as an interpreter's do, have more paths than can be
// kept. So beyond a few jumps, a routine has one context for each call that began the chain.
Context& Contexts::tail(Context& caller, Routine& routine, Address site) {
  constexpr std::uint32_t exact_jumps = 6;
  const Context& head = caller.called();
  if (caller.depth < head.depth + exact_jumps) return add(&caller, routine, Origin::jump, site);
  Context*& shared = shared_[{&head, &routine}];
  if (shared == nullptr) shared = &add(&caller, routine, Origin::jump, site);
  return *shared;
}

Context& Contexts::successor(Context& retired, Routine& routine) {
  if (contexts_.size() >= settings_.max_contexts)
    return root(routine, Origin::overflow, retired.zone);
  Context& successor =
      twin(add(retired.parent, routine, retired.origin, retired.site), retired.zone);
  successor.call_length = retired.call_length;
  successor.returns_by_detour = retired.returns_by_detour;
  successor.watched = retired.watched;
  return successor;
}

std::uint32_t Contexts::add_slot(Routine& routine, Routine::Slot slot) {
  const auto index = static_cast<std::uint32_t>(routine.slots.size());
  journal_.add(format::SlotRecord{slot.from, slot.to, routine.id});
  routine.slots.push_back(slot);
  if (index / format::slots_per_page < routine.page_capacity) return index;

  const std::uint32_t had = std::exchange(routine.page_capacity, 2 * routine.page_capacity + 2);
  for (Context* context = routine.contexts; context != nullptr;
       context = context->next_of_routine) {
    Counter* larger = new_page_table(routine.page_capacity);
    std::copy_n(context->pages, had, larger);
    std::atomic_ref(context->pages).store(larger, std::memory_order_release);
  }
  return index;
}

Counter Contexts::counter_for(Context& context, std::uint32_t slot) {
  const std::uint32_t page = slot / format::slots_per_page;
  if (context.pages[page] == 0) {
    const Counter first = threads_.new_counters(format::slots_per_page);
    journal_.add(format::PageRecord{context.id, page, first});
    std::atomic_ref(context.pages[page]).store(first, std::memory_order_release);
  }
  return context.pages[page] + slot % format::slots_per_page * sizeof(std::int64_t);
}

}  // namespace eaves::engine
