// To read every second or third element of an array, a compiler loads whole vectors and shuffles
// the wanted elements together. The other lanes are read by the machine, but not by the source.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dependence/value_graph.hpp"

namespace eaves::dependence {

// Where one element of a load goes, through shuffles with fixed patterns and through arithmetic.
struct LaneUses {
  struct Store {
    ValueId id;
    std::int64_t offset;  // in what it writes
  };

  std::vector<Store> stores;  // whose values depend on the element
  bool is_shuffled = false;
  bool has_other_use = false;      // it reaches anything else, such as a later iteration
  bool meets_any_shuffle = false;  // that is a shuffle whose pattern is not known

  [[nodiscard]] bool is_unused() const { return stores.empty() && !has_other_use; }
};
LaneUses uses_of_lane(const ValueGraph& graph, ValueId load, std::uint64_t offset);
bool has_used_lane(const ValueGraph& graph, ValueId vector);

// What becomes of a load whose shuffles have their patterns in registers. Those are taken to keep
// the first element of each group.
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

// Whether the edge's read met the write only in lanes that it throws away.
bool is_through_unused_lanes(const ValueGraph& graph, const MemoryEdge& edge);

}  // namespace eaves::dependence
