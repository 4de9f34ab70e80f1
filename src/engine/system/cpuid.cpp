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
  // Other new extensions run, whether or not the decoder knows them (x86/unknown.hpp).
  constexpr unsigned apx = 1 << 21;
  if (leaf == extended_features && subleaf == 1) edx &= ~apx;
  regs[rax] = eax;
  regs[rbx] = ebx;
  regs[rcx] = ecx;
  regs[rdx] = edx;
}

}  // namespace eaves::engine
