#include "engine/system/cpuid.hpp"

#include <cpuid.h>

namespace eaves::engine {

void emulate_cpuid(Registers& regs) {
  constexpr unsigned extended_features = 7;
  const auto leaf = static_cast<unsigned>(regs[rax]);
  const auto subleaf = static_cast<unsigned>(regs[rcx]);
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  if (leaf == extended_features && subleaf == 0) ebx &= ~bit_RTM;
  if (leaf == extended_features && subleaf == 1) {
    // New extensions appear in this subleaf, so only those that are known to work are shown.
    constexpr unsigned fast_short_strings = 0x7 << 10;
    eax &= bit_AVXVNNI | bit_AVX512BF16 | fast_short_strings;
    ebx = ecx = edx = 0;
  }
  regs[rax] = eax;
  regs[rbx] = ebx;
  regs[rcx] = ecx;
  regs[rdx] = edx;
}

}  // namespace eaves::engine
