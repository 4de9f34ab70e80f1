// Recognises the code of a thread that waits by spinning.
#pragma once

#include <cstdint>
#include <span>

#include "x86/instruction.hpp"

namespace eaves::x86 {

// Whether straight-line code has the instruction that processors ask a spinning loop to use.
inline bool has_spin_hint(std::span<const std::uint8_t> code) {
  while (const auto instruction = decode(code, 0)) {
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_PAUSE) return true;
    code = code.subspan(instruction->info.length);
  }
  return false;
}

}  // namespace eaves::x86
