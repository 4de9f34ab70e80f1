#include "engine/tree/folding.hpp"

#include <algorithm>

namespace eaves::engine {
namespace {

// Whether the loops around `site` in `routine` are on the path to `context` already.
bool has_loops_above(Routines& routines, const Context& context, const Routine& routine,
                     Address site) {
  if (site == 0) return true;
  const Nest& nest = routines.nest_of(routine);
  const flow::LoopId loop = nest.loop_at(site);
  if (!loop) return true;
  for (const Context* callee = &context; callee->parent != nullptr; callee = callee->parent)
    if (callee->parent->routine == &routine && nest.holds(loop, callee->site)) return true;
  return false;
}

// The engine cannot know whether a function's call of itself lies in an inlined function, whose
// total has to take in the deeper levels. So those are kept apart, and `collect` joins what it can.
// Each order of the calls takes a context, so with more than a few, only the first level is.
bool needs_own_level(const Context& caller, Routine& routine, Address site) {
  constexpr std::size_t few = 3;
  std::vector<Address>& sites = routine.own_calls;
  if (sites.size() <= few && std::ranges::count(sites, site) == 0) sites.push_back(site);
  const Context* level = &caller;
  for (; level->parent != nullptr && level->parent->routine == &routine; level = level->parent)
    if (level->site == site || sites.size() > few) return false;
  return true;
}

}  // namespace

Context* fold_target(Routines& routines, Context& caller, Routine& routine, Address site) {
  if (site != 0 && caller.routine == &routine && needs_own_level(caller, routine, site))
    return nullptr;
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

}  // namespace eaves::engine
