// What an instruction does when it runs: the one place that says what a FLOP and a byte are.
#pragma once

#include <cstdint>

#include "isa/operation.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

// A quantity that is linear in an instruction's executions and in its summed probe value (see
// value_probe.hpp).
struct Rate {
  std::uint32_t per_execution = 0;
  std::uint32_t per_value = 0;
  std::uint32_t value_divisor = 1;  // divides every single probe value exactly

  [[nodiscard]] std::int64_t of(std::int64_t executions, std::int64_t probe_value) const {
    return executions * per_execution + probe_value / value_divisor * per_value;
  }
  bool operator==(const Rate&) const = default;
};

struct Work {
  isa::Class kind;
  // Arithmetic, conversions and gathers count an operation for each active lane, and a fused
  // multiply-add two. Any other instruction is one operation.
  Rate operations;
  Rate bytes_read;
  Rate bytes_written;
  // The lanes of a masked instruction, or 0. Its probe value says how many of them were active.
  std::uint32_t masked_lanes = 0;

  bool operator==(const Work&) const = default;
};

Work work_of(const Instruction& instruction);

// Whether the instruction is a FLOP under any rule.
bool is_flop(const Instruction& instruction);

}  // namespace eaves::x86
