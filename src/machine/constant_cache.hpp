// The machine's constants, which are measured whenever its roofs have been, and are cached beside
// them (roof_cache.hpp).
#pragma once

#include <string_view>
#include <vector>

#include "machine/constants.hpp"
#include "machine/roofs.hpp"

namespace eaves::machine {

// Takes under a second, and leaves the calling thread's affinity as it was.
Constants measure_constants();

// What is cached for this kind of machine; all 0 if nothing is.
Constants cached_constants(std::string_view kind);

// The constants of `machine`, which is this_machine(). They are measured unless that has been done
// since its `roofs` were.
Constants obtain_constants(const Machine& machine, const std::vector<Roof>& roofs);

}  // namespace eaves::machine
