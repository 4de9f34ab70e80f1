// Which registers an instruction reads and writes, and how long it typically takes. This is exact
// enough to tell which loads and branches wait for which others, and is not meant for liveness.
#pragma once

#include <array>
#include <cstdint>

#include "x86/instruction.hpp"

namespace eaves::x86 {

struct Dataflow {
  // A register, whatever its width, or all flags together. The stack pointer has no slot.
  using Slot = std::uint8_t;
  static constexpr Slot constant = 0;   // is never written
  static constexpr Slot discarded = 1;  // is never read
  static constexpr std::size_t slots = 64;

  std::array<Slot, 3> sources{};
  std::array<Slot, 2> address{};  // of its memory operands
  std::array<Slot, 2> results{discarded, discarded};
  std::uint8_t cycles = 1;  // from its sources to its results, on a recent core
};

Dataflow dataflow_of(const Instruction& instruction, const Operands& operands);

}  // namespace eaves::x86
