// A handler leaves a hot loop nest by siglongjmp. Each time, the last row has barely begun.
//
// expect sweep: calls=ROUNDS self_flop=ROUNDS*(ROWS+1+2*512*ROWS+1)
// expect loop in sweep: calls=ROUNDS iterations=ROUNDS*(ROWS+1)
// expect loop in sweep: calls=ROUNDS*(ROWS+1) iterations=ROUNDS*(512*ROWS+1)
#include "signals.h"

#define ROWS 50
#define ROUNDS 20

void sweep(const char* start);
__asm__(ASM_FUNCTION(sweep) R"(
        xorps xmm0, xmm0
1:      addsd xmm1, xmm1
        xor ecx, ecx
2:      addsd xmm2, xmm2
        addsd xmm0, [rdi + rcx * 8]
        inc ecx
        cmp ecx, 512
        jne 2b
        add rdi, 4096
        jmp 1b
)" ASM_END(sweep));

static sigjmp_buf landing;

static void on_fault(int number, siginfo_t* info, void* context) { siglongjmp(landing, 1); }

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  char* start = map_pages(ROWS + 1, PROT_READ);
  CHECK(mprotect(start + ROWS * kPage, kPage, PROT_NONE) == 0);
  for (volatile int i = 0; i < ROUNDS; i++)
    if (sigsetjmp(landing, 1) == 0) sweep(start);
}
