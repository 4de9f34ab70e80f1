// Instructions that are newer than the decoder.
//
// In the opcode maps where extensions are added, every instruction has a ModRM byte and an
// immediate whose size follows from the map, and none changes the flow of control. So its length
// and its addressing can be told, which is all that it takes to run it from another address. What
// it computes, which registers it uses and how many bytes it moves stay unknown.
//
// APX is left out: its prefixes name further general registers, and it has a jump of its own.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "x86/instruction.hpp"

namespace eaves::x86 {

// Fills in the encoding's fields, and leaves the mnemonic invalid. The processor decides whether
// there is such an instruction.
[[nodiscard]] bool decode_unknown(std::span<const std::uint8_t> bytes,
                                  ZydisDecodedInstruction& info);

// Returns how many operands it has written. The memory operand, if any, is first and has no size;
// its index may really be a vector, and EVEX scales an 8-bit displacement. The rest are hidden, and
// are every general register that the instruction might read or write.
std::size_t operands_of_unknown(const ZydisDecodedInstruction& info,
                                std::span<ZydisDecodedOperand> operands);

// A copy of a RIP-relative instruction that takes its address from a register instead.
struct Rebased {
  std::vector<std::uint8_t> bytes;
  std::uint8_t base;  // the number of a general register that the instruction does not name
};
Rebased rebase_unknown(const ZydisDecodedInstruction& info, std::span<const std::uint8_t> bytes);

}  // namespace eaves::x86
