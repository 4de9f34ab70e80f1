// Decides whether a carried value is the running result of a reduction.
//
// It is if all that derives from it within the loop only combines it with other values, by one
// associative operation, and hands the result on. Anything that looks at a partial result, such as
// the store of a prefix sum or the test of a threshold, needs the iterations in order.
#pragma once

#include <optional>
#include <vector>

#include "dependence/inductions.hpp"
#include "dependence/value_graph.hpp"

namespace eaves::dependence {

struct Reduction {
  Combiner combiner = Combiner::none;
  bool is_float = false;
  bool has_bins = false;  // its place in memory moves
  std::vector<ValueId> members;
};

class Reductions {
 public:
  Reductions(const ValueGraph& graph, const Inductions& inductions);

  [[nodiscard]] std::optional<Reduction> through(ValueId carry) const;

 private:
  class Slice;

  const ValueGraph& graph_;
  const Inductions& inductions_;
  // For each store, the loads that read its place earlier in the same iteration.
  Table<std::vector<ValueId>, Instruction> updated_;
  Table<std::vector<ValueId>, Block> effects_;
};

}  // namespace eaves::dependence
