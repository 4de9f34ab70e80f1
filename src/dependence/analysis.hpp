// Finds the dependences between the iterations of one loop, and tells those of the source from
// those that the compiler made.
#pragma once

#include <cstdint>
#include <vector>

#include "dependence/loop_code.hpp"

namespace eaves::dependence {

struct Finding {
  Type type = Type::read_after_write;
  Role role = Role::plain;
  Combiner combiner = Combiner::none;
  bool is_float = false;    // of a reduction
  bool is_forward = false;  // its source comes first within an iteration, so vectors keep its order
  bool is_regular = false;  // both ends have the same stride
  InstructionId source;
  InstructionId sink;
  std::int64_t distance = 1;  // in the source's iterations
  std::int64_t machine_distance = 1;

  // The variable is that of this edge; or else that which `source` stores to, if the compiler has
  // kept the stored value in a register; or else that in this register.
  EdgeId edge;
  bool is_forwarded = false;
  isa::Place place = isa::place::none;
};

struct Analysis {
  std::vector<Finding> findings;
  std::int64_t unrolling = 1;
  VectorUse vector_use;
  Obstacles obstacles;
};

Analysis analyse(const LoopCode& code);

// Whether the strides lead two accesses to the same place within `trips` iterations, but further
// apart than the `window` of consecutive iterations that was watched. It takes a store to one of
// them.
bool may_meet_unseen(const LoopCode& code, std::int64_t window, std::int64_t trips);

}  // namespace eaves::dependence
