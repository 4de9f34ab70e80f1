// Tracks how much memory the engine has mapped for itself, so that it does not count against the
// program's limits (thread/limits.hpp). The engine makes all its own mappings through map_own().
#pragma once

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct MemoryUse {
  Address mapped_bytes = 0;  // what RLIMIT_AS counts
  Address data_bytes = 0;    // what RLIMIT_DATA counts: private, writable memory
};

enum class Sharing : std::uint8_t { shared, not_shared };

// Measures the engine's code, libraries and heap. Call it before the program is loaded.
void measure_own_memory();
// Needs the engine's lock.
MemoryUse own_memory();

// Makes a system call that maps `bytes` of writable memory for the engine, and returns whether it
// succeeded. This function and the next are safe in a signal handler.
bool map_own(const SystemCall& call, Address bytes, Sharing sharing);
void unmap_own(Range range, Sharing sharing);

}  // namespace eaves::engine
