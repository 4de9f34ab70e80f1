#include "machine/working_set.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace eaves::machine {
namespace {

constexpr std::uint64_t page_bytes = 4096;
// The working set of a level is this many times the size of the level before it, so that little of
// it stays there.
constexpr std::uint64_t cache_multiple = 4;
// Last-level caches resist thrashing, so DRAM needs a larger multiple. It is not measured if memory
// does not allow the least one.
constexpr std::uint64_t dram_multiple = 8;
constexpr std::uint64_t least_dram_multiple = 3;
constexpr std::uint64_t team_dram_bytes = 256 << 20;  // even if the caches seem small or absent

std::uint64_t whole_pages(std::uint64_t bytes) { return bytes / page_bytes * page_bytes; }

}  // namespace

std::vector<WorkingSets> working_sets(std::span<const Core> team, std::uint64_t budget_bytes) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> users;
  for (const Core& core : team) {
    for (const Cache& cache : core.caches) ++users[{cache.level, cache.index}];
  }

  std::vector<WorkingSets> all;
  for (const Core& core : team) {
    WorkingSets& sets = all.emplace_back();
    std::uint64_t inner = 0;   // this thread's share of the previous level
    std::uint64_t cached = 0;  // and of all levels so far
    for (const Cache& cache : core.caches) {
      const std::uint64_t share = cache.size_bytes / users[{cache.level, cache.index}];
      // Where a share is hardly larger than the level inside, the two hold different lines.
      const std::uint64_t fits = inner + share / 2;
      const std::uint64_t bytes =
          whole_pages(inner ? std::min(cache_multiple * inner, fits) : fits);
      if (cache.level <= dram_level) sets[cache.level - 1] = {bytes, 3 * bytes};
      inner = share;
      cached += share;
    }
    const std::uint64_t wanted = std::max(dram_multiple * cached, team_dram_bytes / team.size());
    const std::uint64_t bytes = whole_pages(std::min(wanted, budget_bytes / team.size()));
    if (bytes >= least_dram_multiple * cached) sets[dram_level] = {bytes, 2 * cached};
  }
  return all;
}

}  // namespace eaves::machine
