// Turns Instruction::text() back into an instruction, for results of format version 1, which hold
// the text of hot code but not its bytes. Only the mnemonic, the registers and the address of a
// memory operand are restored: prefixes, masks, immediates and the size in memory may differ.
#pragma once

#include <optional>
#include <string_view>

#include "x86/instruction.hpp"

namespace eaves::x86 {

std::optional<Instruction> reassemble(std::string_view text);

}  // namespace eaves::x86
