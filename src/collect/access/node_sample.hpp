// What bursts saw of one node on one thread.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "base/ratio.hpp"
#include "capture/memory_trace.hpp"

namespace eaves::collect {

inline std::int64_t scaled(std::int64_t value, double scale) {
  return std::llround(static_cast<double>(value) * scale);
}

struct NodeSample {
  std::int64_t all = 0;  // the node's exact number of instructions
  // These count instructions as a BlockCell counts executions.
  std::array<std::int64_t, memory::most_levels + 1> instructions{};
  std::array<std::int64_t, 3> skimmed_instructions{};
  std::int64_t modelled = 0;
  std::int64_t searched = 0;

  memory::Traffic traffic;
  std::array<std::int64_t, 2> skimmed_bytes{};

  // The instructions that were traced while at least `settled` cache levels had settled.
  [[nodiscard]] std::int64_t traced(std::size_t settled = 0) const {
    return std::reduce(instructions.begin() + settled, instructions.end());
  }
  // The same for those that were skimmed, and the outer levels.
  [[nodiscard]] std::int64_t skimmed(std::size_t settled = 0) const {
    return std::reduce(skimmed_instructions.begin() + settled, skimmed_instructions.end());
  }

  // What scales a figure for `seen` instructions up to all. There is none if they are too few.
  [[nodiscard]] std::optional<double> scale_from(std::int64_t seen) const {
    constexpr std::int64_t smallest_sample = 2000;
    if (seen <= 0 || (seen < smallest_sample && 2 * seen < all)) return {};
    return ratio(all, seen);
  }
  // Whether skimming tells best what passes beyond the level, which is 1 or 2. It sees more, but
  // its sample of the second level misses most conflicts.
  [[nodiscard]] bool prefers_skimmed(std::size_t level) const {
    return !scale_from(traced(level + 1)) && scale_from(skimmed(level));
  }
};

}  // namespace eaves::collect
