// What each mnemonic computes. Zydis gives the shape of operands, which is not the work done:
// `vaddsd` has two doubles there, `xorps` is floating point, and BF16 has no type at all.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/operation.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

struct Meaning {
  isa::Operation operation = isa::Operation::other;
  isa::Precision precision = isa::Precision::none;
  // Works on one element, whatever registers hold it.
  bool scalar = false;
  // Of packed arithmetic: the size of one result, and the operations that go into it.
  std::uint8_t lane_bits = 0;
  std::uint8_t per_lane = 1;
};

// Gives nothing only for an instruction that a later Zydis has added and that is not classified
// yet.
std::optional<Meaning> meaning_of(const Instruction& instruction);

}  // namespace eaves::x86
