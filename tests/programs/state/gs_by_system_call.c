// A program may set %gs with arch_prctl and use it, in each thread on its own.
//
// expect add_through_gs: calls=2 self_flop=2*N
#include "test.h"

#include <asm/prctl.h>

#define N 5000

static void* gs_base(void) {
  void* base;
  CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0);
  return base;
}

KEEP void add_through_gs(void) {
  for (long i = 0; i < N; i++) {
    __asm__ volatile("addq $1, %%gs:0; addq $2, %%gs:(, %0, 8)" : : "r"(1L) : "memory");
    ADD();
  }
}

static void* use_own_base(void* inherited) {
  static __thread long sums[2];
  CHECK(gs_base() == inherited);
  CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, sums) == 0);
  add_through_gs();
  CHECK(sums[0] == N && sums[1] == 2 * N && gs_base() == sums);
  return sums;
}

int main(void) {
  void* base = use_own_base(NULL);
  join(start_thread(use_own_base, base));
  CHECK(gs_base() == base);
}
