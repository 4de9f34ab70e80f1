// How much of the address space is the engine's, so that the program's limits on memory need not
// pay for it (thread/limits.hpp). All mappings that the engine makes for itself go through here.
#pragma once

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct MemoryUse {
  Address mapped_bytes = 0;  // what RLIMIT_AS counts
  Address data_bytes = 0;    // what RLIMIT_DATA counts: private, writable memory
};

enum class Sharing : std::uint8_t { shared, not_shared };

// Takes stock of the engine's code, libraries and heap. Call it before the program is loaded.
void measure_own_memory();
// Needs the engine's lock.
MemoryUse own_memory();

// These are safe in a signal handler.
// Makes a call that adds `bytes` of writable memory to the engine's, and returns whether it worked.
bool map_own(const SystemCall& call, Address bytes, Sharing sharing);
void unmap_own(Range range, Sharing sharing);

}  // namespace eaves::engine
