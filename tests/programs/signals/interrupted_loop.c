// A timer's handler always finds a hot loop at one of its instructions, with registers that fit.
//
// expect loop in spin: calls=1 iterations=iterations self_flop=iterations
#include "signals.h"

extern char top[], counted[], copied[], bottom[];
volatile char stop;

long spin(void);
__asm__(ASM_FUNCTION(spin) R"(
        xor eax, eax
        .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11; mov \register, rax; .endr
top:    inc rax
counted:
        mov rdx, rax
copied: addsd xmm0, xmm0
        cmp byte ptr [rip + stop], 0
        je top
bottom: ret
)" ASM_END(spin));

static void on_tick(int number, siginfo_t* info, void* context) {
  static int inside;
  const greg_t* registers = REGISTERS(context);
  const char* pc = (char*)registers[REG_RIP];
  if (pc < top || pc >= bottom) {
    CHECK(!inside || stop);
    return;
  }
  CHECK(registers[REG_RAX] == registers[REG_RDX] + (pc == counted));
  const int unused[] = {REG_RCX, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11};
  for (int i = 0; i < 7; i++) CHECK(registers[unused[i]] == 0);
  stop = ++inside >= 300;
}

int main(void) {
  handle(SIGALRM, on_tick, 0);
  tick_every(ITIMER_REAL, 100);
  const long iterations = spin();
  mask(SIG_BLOCK, SIGALRM);
  REPORT(iterations);
}
