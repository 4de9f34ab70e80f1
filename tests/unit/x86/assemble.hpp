// Lets a test write an instruction as assembly, also one that this processor cannot run.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <cstdint>
#include <initializer_list>

#include "x86/instruction.hpp"

// ASSEMBLE(vaddpd(zmm0 | k1, zmm1, zmm2)) is that instruction, decoded.
#define ASSEMBLE(...)                                    \
  eaves::x86::assemble([&](Xbyak::CodeGenerator& code) { \
    using namespace Xbyak::util;                         \
    code.__VA_ARGS__;                                    \
  })

namespace eaves::x86 {

template <typename Emit>
Instruction assemble(const Emit& emit) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH + 1> bytes{};
  Xbyak::CodeGenerator code(bytes.size(), bytes.data());
  emit(code);
  return decode(bytes, 0).value();
}

// For the instructions that Xbyak cannot encode.
inline Instruction encoded(std::initializer_list<std::uint8_t> bytes) {
  return decode({bytes.begin(), bytes.size()}, 0).value();
}

// `rep` before one of Xbyak's string instructions.
#define REPEATED(prefix, instruction) ASSEMBLE(prefix(); code.instruction())

}  // namespace eaves::x86
