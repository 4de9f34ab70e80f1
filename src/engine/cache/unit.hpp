// One optimised translation of a routine, for one context.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/cache/fragment.hpp"
#include "engine/tree/links.hpp"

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

// Null unless the context has optimised code that can be entered at `address`.
inline const std::uint8_t* optimised_code(const Context& context, Address address) {
  if (!context.optimised) return nullptr;
  const auto entry = context.unit->entries.find(address);
  return entry == context.unit->entries.end() ? nullptr : entry->second;
}

// These need the engine's lock.
// Makes the link, and the jumps that stand for it, lead to the optimised code of its target.
void aim(Link& link);
// Starts or stops the use of the context's unit. Threads that are in it stay until they leave it.
void set_optimised(Context& context, bool is_optimised);

}  // namespace eaves::engine
