// One optimised translation of a routine, for one context.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/cache/fragment.hpp"

namespace eaves::engine {

// How often control has gone from an instruction to an address.
using EdgeCounts = std::map<std::pair<Address, Address>, std::int64_t>;
// How often it has come to an address.
using Arrivals = std::map<Address, std::int64_t>;

struct Unit {
  Fragment fragment;
  std::uint32_t generation = 0;
  std::unordered_map<Address, const std::uint8_t*> entries;

  // For planning its successor.
  std::uint32_t nodes = 0;
  std::vector<format::Arc> arcs;
  EdgeCounts earlier;          // in its predecessors; it names every move that has been seen
  Arrivals baseline_arrivals;  // by links, until those led here

  // Once it is replaced. Threads may still be running in it.
  void forget_all_but_fragment() {
    entries = {};
    arcs = {};
    earlier = {};
    baseline_arrivals = {};
  }
};

}  // namespace eaves::engine
