// The cores and caches that this process may use, from hwloc. Loading takes milliseconds or more.
#pragma once

#include <cstdint>
#include <vector>

namespace eaves::machine {

// One instance of a data or unified cache.
struct Cache {
  std::uint32_t level = 0;  // from 1
  std::uint64_t size_bytes = 0;
  std::uint32_t line_bytes = 0;
  std::uint32_t ways = 0;   // 0 where unknown
  std::uint32_t cores = 0;  // that share it, usable or not
  std::uint32_t index = 0;  // among the machine's caches of this level
};

struct Core {
  std::uint32_t cpu = 0;                // the kernel's number for its first usable hardware thread
  std::vector<Cache> caches;            // innermost first; empty where the system does not tell
  std::vector<std::uint32_t> all_cpus;  // its usable hardware threads
};

// The cores in the calling thread's affinity mask. Every prefix is spread over the machine, and on
// a hybrid CPU the fast cores come first.
std::vector<Core> usable_cores();

}  // namespace eaves::machine
