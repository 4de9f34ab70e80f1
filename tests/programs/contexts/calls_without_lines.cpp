// Without lines, calls of one function from another share a context, unless a loop holds one of
// them, even a loop that only a cold part, a jump table or an exception closes.
//
// build: g++ -O2 -g0
// build: clang++ -O2 -g0
// expect several > work: contexts=1 calls=3*N self_flop=6*N
// expect several > hand_over > work: contexts=1 calls=2*N self_flop=30*N
// expect loop in by_cold_part: calls=1 iterations=TURNS total_flop=10*TURNS
// expect loop in by_table: calls=1 iterations=TURNS total_flop=10*TURNS
// expect loop in by_exception: calls=1 total_flop=10*TURNS
// expect by_exception: total_flop=10*TURNS+1
// expect first_half > work: calls=1 self_flop=1
// expect second_half > work: calls=1 self_flop=10
#include "test.h"

constexpr int N = 20000;
constexpr int TURNS = 7;

extern "C" {

KEEP void work(long flop) { ADDS(flop); }
KEEP void hand_over(long flop) { work(flop); }

KEEP void several() {
  work(1);
  hand_over(10);
  work(2);
  hand_over(20);
  work(3);
  __asm__ volatile("");  // no tail call
}

void by_cold_part(long turns);
void by_table(long turns);
void first_half();
}

__asm__(ASM_FUNCTION(by_cold_part) R"(
      push rbx; mov rbx, rdi
      mov edi, 1; call work
    .Lagain:
      mov edi, 10; call work
      dec rbx; jnz by_cold_part.cold
      pop rbx; ret)" ASM_END(by_cold_part));
__asm__(ASM_FUNCTION(by_cold_part.cold) "jmp .Lagain" ASM_END(by_cold_part.cold));

__asm__(ASM_FUNCTION(by_table) R"(
      push rbx; mov rbx, rdi
      mov edi, 1; call work
    .Lturn:
      mov edi, 10; call work
      dec rbx; jz .Lend
      lea rax, [rip + .Lturn]; jmp rax
    .Lend:
      pop rbx; ret)" ASM_END(by_table));

// Two symbols in one unwind entry.
__asm__(ASM_FUNCTION(first_half) R"(
      push rbx
      mov edi, 1; call work
      .size first_half, . - first_half
      .type second_half, @function
    second_half:
      mov edi, 10; call work
      pop rbx; ret)" ASM_END(second_half));

KEEP void attempt(long flop, bool fails) {
  ADDS(flop);
  if (fails) throw 0;
}

KEEP void by_exception(volatile int turns) {
  attempt(1, false);
  for (;;) {
    try {
      turns = turns - 1;
      attempt(10, turns != 0);
      return;
    } catch (int) {
    }
  }
}

int main() {
  for (int i = 0; i < N; i++) several();
  by_cold_part(TURNS);
  by_table(TURNS);
  by_exception(TURNS);
  first_half();
}
