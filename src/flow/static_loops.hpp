// The loops of code that has not run yet, found from its sweep without reading jump tables. The
// loops that users see are found afterwards, in the code that ran.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "flow/loop_nest.hpp"
#include "flow/sweep.hpp"

namespace eaves::flow {

class StaticLoops {
 public:
  // The likely loops of one function. An indirect jump is taken to lead to each block that nothing
  // else leads to.
  explicit StaticLoops(const Sweep& function);
  // The outermost loops that `parts` could possibly form together. An indirect jump is taken to
  // lead to every block, and so is a jump out of the parts unless its target `is_tail_call`.
  StaticLoops(std::span<const Sweep> parts, const std::function<bool(Address)>& is_tail_call);

  // The addresses at which basic blocks start, in order. Calls do not end a block.
  [[nodiscard]] const std::vector<Address>& starts() const { return starts_; }
  // The innermost loop around an instruction, if any.
  [[nodiscard]] LoopId loop_at(Address instruction) const;
  [[nodiscard]] bool holds(LoopId loop, Address instruction) const;
  [[nodiscard]] LoopId outer_of(LoopId loop) const { return nest_.loops[loop].parent; }
  [[nodiscard]] Address header_of(LoopId loop) const { return starts_[nest_.loops[loop].header]; }
  [[nodiscard]] bool is_header(Address instruction) const {
    const LoopId loop = loop_at(instruction);
    return loop && header_of(loop) == instruction;
  }

 private:
  Graph graph_of(std::span<const Sweep> parts, const std::function<bool(Address)>& is_tail_call);
  [[nodiscard]] Node block_holding(Address address) const;

  std::vector<Address> starts_;
  LoopNest nest_;
};

}  // namespace eaves::flow
