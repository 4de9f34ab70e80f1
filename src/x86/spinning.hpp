// Recognises the code of a thread that waits by spinning.
#pragma once

#include <cstdint>
#include <span>

#include "x86/instruction.hpp"

namespace eaves::x86 {

inline bool has_instruction(std::span<const std::uint8_t> code, ZydisMnemonic mnemonic) {
  while (const auto instruction = decode(code, 0)) {
    if (instruction->info.mnemonic == mnemonic) return true;
    code = code.subspan(instruction->info.length);
  }
  return false;
}

// Whether straight-line code has the instruction that processors ask a spinning loop to use.
inline bool has_spin_hint(std::span<const std::uint8_t> code) {
  return has_instruction(code, ZYDIS_MNEMONIC_PAUSE);
}

}  // namespace eaves::x86
