// Masks are counted before, between or after the instructions that use them, or from a copy. The
// counts stay exact wherever a signal stops the loop, and when a masked load faults.
//
// needs: avx512f avx512bw avx512dq avx512vl
// expect masked: self_flop=ROUNDS*N*(3+3+3+1+9+4)
// expect tested: self_flop=ROUNDS*N//4*(1+4+0+8)
#include "signals.h"

#define N 20000
#define ROUNDS 100

void masked(long count, const void* data);
__asm__(ASM_FUNCTION(masked) R"(
        mov eax, 0xf107
        mov edx, 0x0f
1:      kmovw k1, eax
        vaddpd zmm0{k1}, zmm0, [rsi]
        vaddpd zmm1{k1}, zmm1, zmm1
        kmovw k2, eax
        kmovw k3, edx
        vaddpd ymm2{k2}, ymm2, ymm2
        kshiftrw k1, k1, 2
        vaddpd xmm3{k1}, xmm3, [rsi]
        korw k1, k2, k3
        vaddps zmm4{k1}, zmm4, zmm4
        sub rdi, 1
        vaddpd zmm5{k3}, zmm5, [rsi]
        jnz 1b
        ret
)" ASM_END(masked));

// Skips the addition for an empty mask, as gcc does. Returns how many masks were full.
long tested(long count, const void* data);
__asm__(ASM_FUNCTION(tested) R"(
        xor eax, eax
        mov edx, 0xff000f01
1:      kmovb k1, edx
        ror edx, 8
        kortestb k1, k1
        jz 2f
        vaddpd zmm0{k1}, zmm0, [rsi]
        adc rax, 0
2:      sub rdi, 1
        jnz 1b
        ret
)" ASM_END(tested));

static char* page;

static void on_alarm(int number, siginfo_t* info, void* context) {
  CHECK(mprotect(page, kPage, PROT_NONE) == 0);
}

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(mprotect(page, kPage, PROT_READ) == 0);
}

int main(void) {
  page = map_pages(1, PROT_READ);
  handle(SIGSEGV, on_fault, 0);
  handle(SIGALRM, on_alarm, 0);
  for (int i = 0; i < ROUNDS; i++) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 10 + i}}, NULL);
    masked(N, page);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 2 + i / 8}}, NULL);
    CHECK(tested(N, page) == N / 4);
  }
}
