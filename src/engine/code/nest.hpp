// The loops of a routine, read off its code before that has run. The engine needs them at once: to
// tell a loop's next turn from its next entry, and to see whether recursion goes through one. The
// loops that users see are found afterwards.
#pragma once

#include <vector>

#include "engine/core/kernel.hpp"
#include "flow/loop_nest.hpp"
#include "x86/skimmer.hpp"

namespace eaves::engine {

class Nest {
 public:
  Nest(Range code, x86::Skimmer& skimmer);

  // The innermost, if any.
  [[nodiscard]] flow::LoopId loop_at(Address instruction) const;
  [[nodiscard]] bool holds(flow::LoopId loop, Address instruction) const;
  [[nodiscard]] flow::LoopId outer_of(flow::LoopId loop) const { return nest_.loops[loop].parent; }
  [[nodiscard]] Address header_of(flow::LoopId loop) const {
    return starts_[nest_.loops[loop].header];
  }
  [[nodiscard]] bool is_header(Address instruction) const {
    const flow::LoopId loop = loop_at(instruction);
    return loop && header_of(loop) == instruction;
  }

 private:
  std::vector<Address> starts_;  // of the blocks, in order
  flow::LoopNest nest_;
};

}  // namespace eaves::engine
