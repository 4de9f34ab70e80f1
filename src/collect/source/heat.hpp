// How much a piece of code matters, to choose what is worth storing in detail.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/ratio.hpp"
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
    return std::max({ratio(instructions, total.instructions), ratio(flop, total.flop),
                     ratio(cpu_ns, total.cpu_ns)});
  }
};

}  // namespace eaves::collect
