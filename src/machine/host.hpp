// The machine that this process runs on. Every run asks, so nothing here loads a whole topology.
#pragma once

#include <cstdint>

#include "machine/roofs.hpp"

namespace eaves::machine {

// `cores` counts physical cores in the affinity mask, and no more than the cgroup's CPU quota can
// keep busy. `kind` does not depend on either, and is safe as part of a file's name.
Machine this_machine();

// The usable cores if the calling thread were not bound to some of them, as a launcher binds a
// rank.
std::uint32_t unbound_cores();

// Whether almost nothing else is running at this instant.
bool is_quiet();

// The memory that is free for this process, under its cgroup and resource limits.
std::uint64_t available_memory_bytes();

// Binds the calling thread to one CPU, where the system allows it.
void pin_to(std::uint32_t cpu);

}  // namespace eaves::machine
