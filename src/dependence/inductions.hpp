// Finds a loop's induction variables: the cycles of values that grow by the same amount on every
// path through an iteration. The amount may itself derive from induction variables.
#pragma once

#include "dependence/value_graph.hpp"

namespace eaves::dependence {

class Inductions {
 public:
  explicit Inductions(const ValueGraph& graph);

  // Whether the value follows from induction variables and constants, and so from no data.
  [[nodiscard]] bool is_regular(ValueId id) const { return is_irregular_[id] == 0; }
  [[nodiscard]] bool is_induction(ValueId id) const { return graph_[id].cycle && is_regular(id); }
  // Whether an inner loop adds to the induction variable, for as many trips as the data say.
  [[nodiscard]] bool counts_irregular_trips(ValueId id) const;

 private:
  const ValueGraph& graph_;
  Marks is_irregular_;
};

}  // namespace eaves::dependence
