#include "engine/tree/folding.hpp"

#include <algorithm>

namespace eaves::engine {
namespace {

// This allows every combination of twelve inlined functions. A bound is needed because each level
// has contexts of its own for all its callees.
constexpr std::size_t most_levels = 4096;

// Whether the loops around `site` in `routine` are on the path to `context` already.
bool has_loops_above(Routines& routines, const Context& context, const Routine& routine,
                     Address site) {
  if (site == 0) return true;
  const flow::StaticLoops& nest = routines.nest_of(routine);
  const flow::LoopId loop = nest.loop_at(site);
  if (!loop) return true;
  for (const Context* callee = &context; callee->parent != nullptr; callee = callee->parent)
    if (callee->parent->routine == &routine && nest.holds(loop, callee->site)) return true;
  return false;
}

// Where the engine cannot read the debug information, any call of a function by itself may lie in
// an inlined function. So those calls get separate contexts, and `collect` merges what it can. Each
// order of call sites takes a context, so with more than a few sites only the first level does.
bool needs_own_level(const Context& caller, Routine& routine, Address site) {
  constexpr std::size_t few = 3;
  std::vector<Address>& sites = routine.own_calls;
  if (sites.size() <= few && std::ranges::count(sites, site) == 0) sites.push_back(site);
  const Context* level = &caller;
  for (; level->parent != nullptr && level->parent->routine == &routine; level = level->parent)
    if (level->site == site || sites.size() > few) return false;
  return true;
}

// The nearest context of `routine` on the path, if no new function or loop lies beneath it.
Context* equivalent_ancestor(Routines& routines, Context& caller, const Routine& routine,
                             Address site) {
  Context* ancestor = &caller;
  while (ancestor->routine != &routine) {
    ancestor = ancestor->parent;
    if (ancestor == nullptr || ancestor->distinct != caller.distinct) return nullptr;
  }
  for (const Context* below = &caller;; site = below->site, below = below->parent) {
    if (!has_loops_above(routines, *ancestor, *below->routine, site)) return nullptr;
    if (below == ancestor) return ancestor;
  }
}

}  // namespace

const std::optional<std::vector<Inlinings::Function>>& Folding::inlined_at(const Routine& routine,
                                                                           Address site) {
  const auto [known, is_new] = sites_.try_emplace({&routine, site});
  if (is_new && routine.module != nullptr && site != 0)
    known->second = routine.module->inlinings().at(site);
  return known->second;
}

Folding::Inlined Folding::inlined_beneath(const Context& ancestor, const Context& caller,
                                          Address site) {
  Inlined inlined;
  std::set<const Routine*> holders;
  for (const Context* below = &caller;; site = below->site, below = below->parent) {
    if (const auto& functions = inlined_at(*below->routine, site)) {
      for (const auto function : *functions)
        inlined.emplace(below->routine->module->id(), function);
      holders.insert(below->routine);
    }
    if (below == &ancestor) break;
  }
  for (const Context* callee = &ancestor; callee->parent != nullptr && !inlined.empty();
       callee = callee->parent) {
    const Routine& holder = *callee->parent->routine;
    if (!holders.contains(&holder)) continue;
    if (const auto& functions = inlined_at(holder, callee->site))
      for (const auto function : *functions) inlined.erase({holder.module->id(), function});
  }
  return inlined;
}

Folding::Choice Folding::choose(Context& caller, Routine& routine, Address site) {
  if (site != 0 && caller.routine == &routine && !inlined_at(routine, site) &&
      needs_own_level(caller, routine, site))
    return {};
  Context* ancestor = equivalent_ancestor(routines_, caller, routine, site);
  if (ancestor == nullptr) return {};
  Level level{ancestor, inlined_beneath(*ancestor, caller, site)};
  if (level.second.empty()) return {ancestor};

  if (const auto outer = levels_.find(ancestor); outer != levels_.end()) {
    level.first = outer->second->first;
    level.second.insert(outer->second->second.begin(), outer->second->second.end());
  }
  if (const auto known = contexts_.find(level); known != contexts_.end()) return {known->second};
  // The levels must leave room for the contexts of the rest of the program.
  if (contexts_.size() < most_levels && caller.id.index < settings_.max_contexts / 4)
    return {nullptr, std::move(level)};
  if (!std::exchange(has_run_out_, true)) {
    journal_.note(
        "Recursion went through more combinations of inlined functions than Eaves keeps apart, so "
        "the totals of those functions are lower bounds.");
  }
  return {ancestor};
}

void Folding::add(const Level& level, Context& context) {
  levels_[&context] = &contexts_.emplace(level, &context).first->first;
}

}  // namespace eaves::engine
