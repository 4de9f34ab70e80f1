// The blocks of a stretch of code, read off it before it has run.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/code/step.hpp"
#include "flow/loop_nest.hpp"

namespace eaves::engine {

struct Outline {
  // An instruction after which control may not simply go on.
  struct Turn {
    Address end;
    Address target;  // 0 unless it is a direct jump or branch
    bool falls_through;
    bool is_switch;
  };

  Outline(Range code, const SimpleForms& simple_forms);

  std::vector<Address> starts;  // of the blocks, in order
  std::vector<Turn> turns;
  bool is_whole = false;  // if not, it ends at what the engine cannot read
};

inline flow::Node block_holding(const std::vector<Address>& starts, Address address) {
  return static_cast<flow::Node>(std::ranges::upper_bound(starts, address) - starts.begin() - 1);
}

}  // namespace eaves::engine
