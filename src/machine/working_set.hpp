// How much data each thread of a team must walk for it to come from one level of memory.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "machine/topology.hpp"

namespace eaves::machine {

inline constexpr std::array level_names{"L1", "L2", "L3", "DRAM"};
inline constexpr std::size_t dram_level = 3;

struct WorkingSet {
  std::uint64_t bytes = 0;  // in whole pages; 0 where this level cannot be measured
  // What a kernel must walk before the caches hold its data, and are as dirty as it keeps them.
  std::uint64_t warm_up_bytes = 0;
};
using WorkingSets = std::array<WorkingSet, level_names.size()>;

// One for each of `team`. Their DRAM sets add up to no more than `budget_bytes`.
std::vector<WorkingSets> working_sets(std::span<const Core> team, std::uint64_t budget_bytes);

}  // namespace eaves::machine
