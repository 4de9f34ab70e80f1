// Finds the parts of a function that lie outside all loops, for tree/sharing.hpp.
//
// The loops in a result are the cycles in the code that ran, cold parts included. The engine cannot
// know yet what will run, so it assumes that any doubtful jump closes a loop.
#pragma once

#include <vector>

#include "engine/code/routines.hpp"

namespace eaves::engine {

// Returns the parts in order of address. `routine` must have bounds and a module.
std::vector<Range> loopless_parts(Routines& routines, const Routine& routine);

}  // namespace eaves::engine
