// The parts of a function that no loop of a result can hold.
//
// A result's loops are cycles in the code that ran, cold parts included. This has to allow for all
// that might yet run, so whatever is in doubt is taken to close a loop.
#pragma once

#include <vector>

#include "engine/code/routines.hpp"

namespace eaves::engine {

// In order. `routine` has bounds and a module.
std::vector<Range> loopless_parts(Routines& routines, const Routine& routine);

}  // namespace eaves::engine
