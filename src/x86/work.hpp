// What an instruction does when it runs: the one place that says what a FLOP and a byte are.
#pragma once

#include <cstdint>

#include "x86/instruction.hpp"
#include "x86/operation.hpp"

namespace eaves::x86 {

// A quantity that is linear in an instruction's executions and in its summed amount (gauge.hpp).
struct Rate {
  std::uint32_t per_execution = 0;
  std::uint32_t per_amount = 0;
  std::uint32_t amount_divisor = 1;  // divides every single amount exactly

  [[nodiscard]] std::int64_t of(std::int64_t executions, std::int64_t amount) const {
    return executions * per_execution + amount / amount_divisor * per_amount;
  }
  bool operator==(const Rate&) const = default;
};

struct Work {
  Class kind;
  // Of that class. Arithmetic, conversions and gathers count by active lane, a fused multiply-add
  // twice; all else counts once.
  Rate operations;
  Rate bytes_read;
  Rate bytes_written;
  // Of a masked instruction, whose amount is its active lanes: how many lanes it has. Otherwise 0.
  std::uint32_t masked_lanes = 0;

  bool operator==(const Work&) const = default;
};

Work work_of(const Instruction& instruction);

}  // namespace eaves::x86
