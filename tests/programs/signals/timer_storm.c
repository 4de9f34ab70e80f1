// A 10 kHz timer interrupts loops, calls and returns. No result and no count changes.
//
// build: gcc -O2 {-pie|-static}
// expect on_tick: calls=ticks self_flop=3*ticks
// expect main > round_of_work > short_loop: calls=N*rounds self_flop=5*N*rounds
// expect loop in short_loop: calls=N*rounds iterations=5*N*rounds
// expect main > round_of_work > carry_chain: calls=rounds self_flop=10*N*rounds
// expect summary: flop=3*ticks+15*N*rounds
#include "signals.h"

#define N 1000

static volatile long ticks;

static void on_tick(int number, siginfo_t* info, void* context) {
  extern char __executable_start[], etext[];
  static int started;
  const char* pc = (char*)REGISTERS(context)[REG_RIP];
  started |= pc >= __executable_start && pc < etext;
  CHECK(started || ticks < 500);
  ADDS(3);
  ticks++;
}

// Returns its argument, if the carry flag and the red zone survive every iteration.
long carry_chain(long count);
__asm__(ASM_FUNCTION(carry_chain) R"(
        mov qword ptr [rsp - 128], 0
        xor eax, eax
1:      stc
        addsd xmm0, xmm0
        jmp 2f
2:      adc rax, [rsp - 128]
        dec rdi
        jnz 1b
        ret
)" ASM_END(carry_chain));

KEEP long short_loop(long value) {
  ADDS(5);
  return value + 1;
}

KEEP void round_of_work(void) {
  long (*volatile indirect)(long) = short_loop;
  long sum = 0;
  for (int i = 0; i < N / 2; i++) sum = indirect(short_loop(sum));
  CHECK(sum == N && carry_chain(10 * N) == 10 * N);
}

int main(void) {
  handle(SIGALRM, on_tick, 0);
  tick_every(ITIMER_REAL, 100);
  long rounds = 0;
  for (; ticks < 1000; rounds++) round_of_work();
  mask(SIG_BLOCK, SIGALRM);
  REPORT(ticks);
  REPORT(rounds);
}
