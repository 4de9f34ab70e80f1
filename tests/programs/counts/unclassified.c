// An instruction that the decoder does not know is given to the processor. No
// processor has this one, so a handler steps over it each time, and checks the registers that it
// finds. The operand is RIP-relative.
//
// driver: test_undecodable.py
#define _GNU_SOURCE
#include "test.h"

#include <signal.h>
#include <ucontext.h>

enum { length = 9, rounds = 100 };

extern const char unknown[];
static volatile int faults;

static void step_over(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK(signal == SIGILL && info->si_addr == unknown && registers[REG_RSI] == faults++);
  registers[REG_RIP] += length;
}

KEEP void attempt(long round) {
  __asm__ volatile(
      ".globl unknown\n"
      "unknown: .byte 0xc4, 0xe6, 0x78, 0xff, 0x05, 0, 0, 0, 0" ::"S"(round));
}

int main(void) {
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = step_over, .sa_flags = SA_SIGINFO}, NULL);
  for (int round = 0; round < rounds; round++) attempt(round);
  CHECK(faults == rounds);
}
