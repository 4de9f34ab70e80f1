// Finds the forms of all instructions by trying encodings, since Zydis does not list them.
#pragma once

#include <vector>

#include "x86/instruction.hpp"

namespace eaves::x86 {

struct Form {
  Instruction instruction;
  std::vector<std::uint8_t> bytes;
};

// One for each mnemonic, encoding, size, and choice of register, memory or broadcast operand.
// EVEX forms come with and without k1 as their mask.
const std::vector<Form>& every_form();

}  // namespace eaves::x86
