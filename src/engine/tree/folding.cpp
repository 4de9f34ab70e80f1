#include "engine/tree/folding.hpp"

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

// The engine cannot know whether the call lies in an inlined function, whose total would then lack
// the deeper levels. So those are kept apart from the first, and `collect` joins what it can.
bool is_first_level(const Context& caller, const Routine& routine) {
  return caller.routine == &routine &&
         (caller.parent == nullptr || caller.parent->routine != &routine);
}

}  // namespace

Context* fold_target(Routines& routines, Context& caller, const Routine& routine, Address site) {
  if (site != 0 && is_first_level(caller, routine)) return nullptr;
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
