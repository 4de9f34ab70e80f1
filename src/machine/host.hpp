// The machine that this process runs on. Every run asks, so nothing here loads a whole topology.
#pragma once

#include "machine/roofs.hpp"

namespace eaves::machine {

// `cores` counts physical cores in the affinity mask, and no more than the cgroup's CPU quota can
// keep busy. `kind` does not depend on either.
Machine this_machine();

}  // namespace eaves::machine
