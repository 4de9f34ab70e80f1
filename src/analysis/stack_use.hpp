// How much hot code keeps in its stack frame, and whether that is for want of registers or of
// optimisation.
#pragma once

#include <cstdint>

#include "analysis/listing.hpp"

namespace eaves::analysis {

// A slot is a fixed place in the stack frame. All but the last two fields count executions.
struct StackUse {
  std::int64_t instructions = 0;
  std::int64_t slot_accesses = 0;
  std::int64_t slot_stores = 0;
  std::int64_t frame_reloads = 0;  // of a slot below the frame pointer that the code also stores to
  std::int64_t high_registers = 0;  // of instructions with a register that only optimisers allocate
  int general_registers = 0;
  int vector_registers = 0;

  [[nodiscard]] bool spills() const;
  [[nodiscard]] bool is_unoptimised() const;
};
StackUse stack_use_of(const Listing& listing);

}  // namespace eaves::analysis
