// How much a piece of code matters, to choose what is worth storing in detail.
#pragma once

#include <algorithm>
#include <cstdint>

#include "profile/profile.hpp"

namespace eaves::collect {

struct Heat {
  std::int64_t instructions = 0;
  std::int64_t flop = 0;
  std::int64_t cpu_ns = 0;

  Heat& operator+=(const profile::Line& line) {
    return *this += Heat{line.instructions, line.flop, line.cpu_ns};
  }

  Heat& operator+=(const Heat& other) {
    instructions += other.instructions;
    flop += other.flop;
    cpu_ns += other.cpu_ns;
    return *this;
  }

  // The greatest of its shares of the total's instructions, FLOPs and time.
  [[nodiscard]] double share_of(const Heat& total) const {
    const auto share = [](std::int64_t part, std::int64_t whole) {
      return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0.0;
    };
    return std::max({share(instructions, total.instructions), share(flop, total.flop),
                     share(cpu_ns, total.cpu_ns)});
  }
};

}  // namespace eaves::collect
