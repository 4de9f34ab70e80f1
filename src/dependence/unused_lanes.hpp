// To read every second or third element of an array, a compiler loads whole vectors and shuffles
// the wanted elements together. The other lanes are read by the machine, but not by the source.
#pragma once

#include <cstdint>
#include <optional>

#include "dependence/value_graph.hpp"

namespace eaves::dependence {

// What becomes of such a load.
struct Deinterleaving {
  std::uint64_t start = 0;  // how far behind the first wanted element it begins, in bytes
  std::uint64_t element_bytes = 0;
  // The distance between wanted elements lies in this range. A gap at the end may not be loaded.
  std::uint64_t shortest_period = 0;
  std::uint64_t longest_period = 0;

  // Whether the element at this offset in the load is wanted, whatever the period.
  [[nodiscard]] bool uses(std::uint64_t offset) const;
};
std::optional<Deinterleaving> deinterleaving_of(const ValueGraph& graph, ValueId load);

// Whether the edge's read is such a load, and met the write only in lanes that it throws away.
bool is_through_unused_lanes(const ValueGraph& graph, const MemoryEdge& edge);

}  // namespace eaves::dependence
