// A hot loop with the mark that libomp has in its spin loops, between marks that Eaves knows.
#include "work.h"

#define SSC_MARK(tag) __asm__ volatile("movl %0, %%ebx; .byte 0x64, 0x67, 0x90" ::"i"(tag) : "ebx")

// Runs three instructions, and four more in each turn.
void spin(int turns);
__asm__(
    ".text; .type spin, @function; spin: .cfi_startproc\n"
    "  mov %rbx, %rdx\n"
    "1: mov $0x4376, %ebx; .byte 0x64, 0x67, 0x90; dec %edi; jnz 1b\n"
    "  mov %rdx, %rbx; ret\n"
    ".cfi_endproc; .size spin, . - spin");

int main(void) {
  for (int step = 0; step < 100; step++) {
    spin(10000);
    solve(7);
    SSC_MARK(0x222);
    tidy(300);
    SSC_MARK(0x111);
  }
  return 0;
}
