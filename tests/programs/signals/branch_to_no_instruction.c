// A branch whose usual way is not counted, but follows from the others, sometimes leads to a byte
// that is no instruction. The handler skips that byte.
//
// expect pick: calls=2*N self_flop=N+2*N
// expect on_illegal: calls=N
#include "signals.h"

#define N 50

void pick(int is_illegal);
__asm__(ASM_FUNCTION(pick) R"(
        test edi, edi
        jnz 1f
        addsd xmm0, xmm0
        ret
1:      .byte 0x06
        addpd xmm0, xmm0
        ret
)" ASM_END(pick));

static void on_illegal(int number, siginfo_t* info, void* context) {
  ++REGISTERS(context)[REG_RIP];
}

int main(void) {
  handle(SIGILL, on_illegal, 0);
  for (int i = 0; i < 2 * N; i++) pick(i % 2 == 0);
}
