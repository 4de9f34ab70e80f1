// A unit is one optimised translation of a routine, for one context.
//
// A call that pushes a shadow-stack entry is followed by its *continuation*, whose address the
// entry holds. A return that matches the entry pops it and jumps there, with rcx spilled, and so
// needs to know none of its callers. The continuation checks the return address and runs on.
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
// How often control has arrived at an address.
using Arrivals = std::map<Address, std::int64_t>;

struct Unit {
  Fragment fragment;
  std::uint32_t generation = 0;
  std::unordered_map<Address, const std::uint8_t*> entries;

  // Just before each of these lies a near jump, by which it leaves the code cache.
  std::vector<Address> continuations;

  // Sends every later return into this unit through the context switch.
  void close_continuations();

  // These fields are kept for planning the context's next unit.
  std::uint32_t nodes = 0;
  std::vector<format::Arc> arcs;
  EdgeCounts earlier;          // the counts of all earlier units, for every edge seen so far
  Arrivals baseline_arrivals;  // arrivals by links, before those led to this unit

  // Frees what a replaced unit no longer needs. The fragment stays, as threads may still run in it.
  void forget_all_but_fragment() {
    close_continuations();
    entries = {};
    arcs = {};
    earlier = {};
    baseline_arrivals = {};
  }
};

// Returns null unless the context has optimised code that can be entered at `address`.
inline const std::uint8_t* optimised_code(const Context& context, Address address) {
  if (!context.optimised) return nullptr;
  const auto entry = context.unit->entries.find(address);
  return entry == context.unit->entries.end() ? nullptr : entry->second;
}

// The next two functions need the engine's lock.
// aim() points the link and its shortcuts at the optimised code of its target.
void aim(Link& link);
// Starts or stops the use of the context's unit. Threads that are in it stay until they leave it.
void set_optimised(Context& context, bool is_optimised);

}  // namespace eaves::engine
