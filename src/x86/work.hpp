// What an instruction does when it runs: the one place that says what a FLOP and a byte are.
#pragma once

#include <cstdint>

#include "isa/operation.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

// A quantity that is linear in an instruction's executions and in its summed probe value (value
// probe.hpp).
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
  // Of that class. Arithmetic, conversions and gathers count by active lane, a fused multiply-add
  // twice; all else counts once.
  Rate operations;
  Rate bytes_read;
  Rate bytes_written;
  // Of a masked instruction, whose probe value is its active lanes: how many lanes it has.
  // Otherwise 0.
  std::uint32_t masked_lanes = 0;

  bool operator==(const Work&) const = default;
};

Work work_of(const Instruction& instruction);

}  // namespace eaves::x86
