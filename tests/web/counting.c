// Spends its time on integers, beside a single FLOP. With -DUNROLLED the inner loop is gone.
#include "test.h"

#ifdef UNROLLED
#define INNER_LOOP _Pragma("GCC unroll 4")
#else
#define INNER_LOOP _Pragma("GCC unroll 1")
#endif

KEEP void count_up(long turns) {
  for (long i = 0; i < turns; ++i) {
    INNER_LOOP
    for (int j = 0; j < 4; ++j) __asm__ volatile("imul %%rax, %%rax" ::: "rax");
  }
}

int main(int argc, char** argv) {
  ADDS(1);
  count_up(20000000L * argc);
}
