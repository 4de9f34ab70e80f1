// What the stored disassembly of hot code tells beyond its instruction mix.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views::advising {

using Listing = std::vector<const Instruction*>;

// All but the last two count executions. A slot is a fixed place in the stack frame.
struct StackUse {
  std::int64_t instructions = 0;
  std::int64_t slot_accesses = 0;
  std::int64_t slot_stores = 0;
  std::int64_t frame_reloads = 0;   // of a slot under rbp that the code also stores to
  std::int64_t late_registers = 0;  // of instructions with r12 to r15, or xmm8 and up
  int general_registers = 0;
  int vector_registers = 0;
};
StackUse stack_use_of(const Listing& listing);

std::int64_t integer_divisions_in(const Listing& listing);

// Of an SSE or AVX floating-point add, multiply, divide and the like; otherwise 0.
int arithmetic_lanes_of(const Instruction& instruction);

}  // namespace eaves::views::advising
