// A gather that faults half way and is resumed loads each lane once.
//
// needs: avx2
// expect gather: calls=N self_bytes=N*(16+4*8+8)
#include "signals.h"

#define N 20

void gather(const char* base, const int* offsets);
__asm__(ASM_FUNCTION(gather) R"(
        vmovdqu xmm2, [rsi]
        vpcmpeqd ymm1, ymm1, ymm1
        vgatherdpd ymm0, [rdi + xmm2], ymm1
        ret
)" ASM_END(gather));

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(mprotect(info->si_addr, kPage, PROT_READ) == 0);
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  char* base = map_pages(2, PROT_READ);
  for (int i = 0; i < N; i++) {
    CHECK(mprotect(base + kPage, kPage, PROT_NONE) == 0);
    gather(base, (const int[]){0, 8, kPage, kPage});
  }
}
