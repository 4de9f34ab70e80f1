// The evidence on what a node waited for: the kernel, branches, memory and other threads' lines.
#pragma once

#include <array>
#include <cstdint>

#include "base/kernel_time.hpp"

namespace eaves::profile {

struct Stalls {
  KernelTime kernel;  // sampled

  // These are modelled in bursts, and scaled up to `modelled_instructions`, which leave out the
  // contexts and threads that were not traced enough.
  std::int64_t modelled_instructions = 0;
  std::int64_t branches = 0;  // conditional and indirect ones
  std::int64_t mispredictions = 0;
  std::int64_t exit_mispredictions = 0;  // the part by branches that can leave their loop
  std::int64_t resolve_cycles = 0;       // that mispredicted branches waited for their condition
  std::int64_t misses = 0;               // lines that L1 fetched
  std::int64_t strided_misses = 0;  // the part that is prefetched with lines left out in between
  // The misses that no prefetcher would hide, by the level that served them: L2, L3 and DRAM.
  std::array<std::int64_t, 3> unprefetched{};
  // How many whole latencies those add up to, once their overlap is taken off.
  std::array<std::int64_t, 3> exposed{};
  // These three are parts of `unprefetched`.
  std::int64_t dependent_misses = 0;  // whose address waited for another miss
  std::int64_t tlb_misses = 0;
  std::int64_t conflict_misses = 0;

  // The most times that a line can have moved between cores, for `searched_instructions`.
  std::int64_t searched_instructions = 0;
  std::int64_t false_transfers = 0;  // the threads used different bytes of it
  std::int64_t true_transfers = 0;

  Stalls& operator+=(const Stalls& other);
};

}  // namespace eaves::profile
