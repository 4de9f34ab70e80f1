// An instruction that faults in a hot loop, and succeeds when it is retried, counts once.
//
// expect sweep: calls=1 self_instructions=5*N+1
// expect loop in sweep: calls=1 iterations=N self_flop=3*N self_bytes=8*N
// expect on_fault: calls=N*8//4096
#include "signals.h"

#define N 51200

void sweep(const char* end, long negative_count);
__asm__(ASM_FUNCTION(sweep) R"(
1:      addsd xmm0, xmm0
        addsd xmm0, [rdi + rsi * 8]
        addsd xmm0, xmm0
        inc rsi
        jnz 1b
        ret
)" ASM_END(sweep));

static char* next_page;

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(info->si_addr == next_page && info->si_code == SEGV_ACCERR);
  CHECK(mprotect(next_page, kPage, PROT_READ) == 0);
  next_page += kPage;
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  next_page = map_pages(N * 8 / kPage, PROT_NONE);
  sweep(next_page + N * 8, -N);
}
