// Describes an x86 instruction in the neutral terms of isa/instruction.hpp.
#pragma once

#include "isa/instruction.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

isa::Instruction to_neutral(const Instruction& instruction);

}  // namespace eaves::x86
