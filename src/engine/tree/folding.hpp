// When a recursive call can be counted in an ancestor's context. Needs the engine's lock.
//
// What runs in a context counts towards the total of every function and loop on its path. So an
// ancestor can stand for a deeper call only if no other ones lie between the two.
#pragma once

#include "engine/code/routines.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

// For a call of `routine` by the instruction `site`, if any. Null if it needs a context of its own.
Context* fold_target(Routines& routines, Context& caller, Routine& routine, Address site);

}  // namespace eaves::engine
