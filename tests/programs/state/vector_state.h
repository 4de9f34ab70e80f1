// Fills all floating-point state with a pattern, and checks that every bit of it survives code that
// has never run, calls in new contexts, a system call, and a signal whose handler overwrites it.
#pragma once

#include "signals.h"

#include <cpuid.h>

// Offsets in the standard layout of XSAVE.
enum { kMxcsr = 24, kX87Registers = 32, kXmmRegisters = 160, kXmmEnd = 416, kHeader = 512 };
enum { kRoundUp = 0x4000, kFlushToZero = 0x8000, kDefaultMxcsr = 0x1f80 };

static _Alignas(64) unsigned char filled[4 * kPage], found[4 * kPage], initial[4 * kPage];
static uint64_t components;
static int handled;

static void overwrite_state(int number, siginfo_t* info, void* context) {
  CHECK(__builtin_ia32_stmxcsr() == kDefaultMxcsr);
  CHECK(memcmp(((ucontext_t*)context)->uc_mcontext.fpregs->_xmm, filled + kXmmRegisters, 256) == 0);
  __asm__ volatile("xrstor64 %0" : : "m"(initial), "a"(components), "d"(0));
  handled++;
}

// It has more edges than a context starts with counters for.
__asm__(ASM_FUNCTION(branches) ".rept 20; jmp 1f; 1:; .endr; ret" ASM_END(branches));

static void fill(size_t start, size_t end) {
  for (size_t i = start; i < end; i++) filled[i] = 1 + rand() % 255;
}

// `wanted` has a bit for each XSAVE component.
static void check_vector_state(uint64_t wanted) {
  components = wanted;
  __asm__ volatile("xsave64 %0" : "+m"(initial) : "a"(components), "d"(0));
  memcpy(filled, initial, sizeof filled);
  *(uint32_t*)&filled[kMxcsr] = kDefaultMxcsr | kRoundUp | kFlushToZero;
  *(uint64_t*)&filled[kHeader] = components;
  filled[4] = 0xff;  // all x87 registers are in use
  for (int i = 0; i < 8; i++) fill(kX87Registers + 16 * i, kX87Registers + 16 * i + 10);
  fill(kXmmRegisters, kXmmEnd);
  for (int component = 2; component < 8; component++) {
    unsigned size, offset, unused;
    __cpuid_count(0xd, component, size, offset, unused, unused);
    if (components >> component & 1) fill(offset, offset + size);
  }

  handle(SIGUSR1, overwrite_state, 0);
  __asm__ volatile(
      "mov %[components], %%rax; xor %%edx, %%edx; xrstor64 %[filled]\n"
      ".rept 20; jmp 1f; 1:; .endr\n"
      "lea -128(%%rsp), %%rsp; .rept 3000; call branches; .endr; lea 128(%%rsp), %%rsp\n"
      "mov $10000, %%ecx; 2: dec %%ecx; jnz 2b\n"
      "mov %[kill], %%eax; syscall\n"
      "mov %[components], %%rax; xsave64 %[found]; xrstor64 %[initial]"
      : [found] "+m"(found)
      : [filled] "m"(filled), [initial] "m"(initial), [components] "m"(components),
        [kill] "i"(SYS_kill), "D"(getpid()), "S"(SIGUSR1)
      : "rax", "rcx", "rdx", "r11", "memory");

  CHECK(handled == 1);
  CHECK(memcmp(filled, found, 5) == 0);  // the x87 control, status and tag words
  CHECK(memcmp(filled + kMxcsr, found + kMxcsr, sizeof filled - kMxcsr) == 0);
}
