// How much data each thread of a team must walk for it to come from one level of memory.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "machine/roofs.hpp"
#include "machine/topology.hpp"

namespace eaves::machine {

// Levels of memory are numbered as in Resource.
inline constexpr auto dram_level = static_cast<std::size_t>(Resource::dram);
inline constexpr std::size_t level_count = dram_level + 1;

struct WorkingSet {
  std::uint64_t bytes = 0;  // in whole pages; 0 where this level cannot be measured
  // What a kernel must walk before the caches hold its data, and are as dirty as it keeps them.
  std::uint64_t warm_up_bytes = 0;
};
using WorkingSets = std::array<WorkingSet, level_count>;

// One for each of `team`. Their DRAM sets add up to no more than `budget_bytes`.
std::vector<WorkingSets> working_sets(std::span<const Core> team, std::uint64_t budget_bytes);

}  // namespace eaves::machine
