// A signal reaches loops that have no way out: direct, indirect, and through calls.
//
// expect main > afterwards: calls=3 self_flop=3
#include "signals.h"

void direct(void), indirect(void), calling(void);
__asm__(ASM_FUNCTION(direct) "1: jmp 1b" ASM_END(direct));
__asm__(ASM_FUNCTION(indirect) "lea rax, [rip + 1f]; 1: jmp rax" ASM_END(indirect));
__asm__(ASM_FUNCTION(calling) "1: call nothing; jmp 1b" ASM_END(calling));
__asm__(ASM_FUNCTION(nothing) "ret" ASM_END(nothing));

static sigjmp_buf landing;

static void escape(int number, siginfo_t* info, void* context) { siglongjmp(landing, 1); }

KEEP void afterwards(void) { ADD(); }

int main(void) {
  void (*const loops[])(void) = {direct, indirect, calling};
  handle(SIGALRM, escape, 0);
  for (volatile int i = 0; i < 3; i++) {
    if (sigsetjmp(landing, 1) == 0) {
      ualarm(10000, 0);
      loops[i]();
    }
    afterwards();
  }
}
