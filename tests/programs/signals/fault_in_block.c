// A fault in the middle of a block counts only the instructions that ran before it.
//
// expect crash: calls=N self_flop=2*N self_instructions=2*N self_bytes=0
// expect on_fault: calls=N self_flop=N
// expect main: self_flop=N
#include "signals.h"

#define N 3000

void crash(const void* address);
__asm__(ASM_FUNCTION(crash) R"(
        addsd xmm0, xmm0
        addsd xmm0, xmm0
        addsd xmm0, [rdi]
        addsd xmm0, xmm0
        ret
)" ASM_END(crash));

static sigjmp_buf landing;

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(info->si_addr == (void*)8 && info->si_code == SEGV_MAPERR);
  ADD();
  siglongjmp(landing, 1);
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  for (volatile int i = 0; i < N; i++) {
    if (sigsetjmp(landing, 1) == 0) crash((void*)8);
    ADD();
  }
}
