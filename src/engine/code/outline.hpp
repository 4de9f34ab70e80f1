// The blocks of a stretch of code, read off it before it has run.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/core/kernel.hpp"
#include "flow/loop_nest.hpp"
#include "x86/skimmer.hpp"

namespace eaves::engine {

struct Outline {
  // An instruction after which control may not simply go on.
  struct Turn {
    Address end;
    Address target;  // 0 unless it is a direct jump or branch
    bool falls_through;
    bool is_switch;
  };

  Outline(Range code, x86::Skimmer& skimmer);

  std::vector<Address> starts;  // of the blocks, in order
  std::vector<Turn> turns;
  bool is_whole = false;  // if not, it ends at what is no instruction
};

inline flow::Node block_holding(const std::vector<Address>& starts, Address address) {
  return static_cast<flow::Node>(std::ranges::upper_bound(starts, address) - starts.begin() - 1);
}

}  // namespace eaves::engine
