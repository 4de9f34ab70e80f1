// `counting TURNS` spends its time on integers, beside a single FLOP.
#include <stdlib.h>

#include "test.h"

KEEP void count_up(long turns) {
  for (long i = 0; i < turns; ++i) __asm__ volatile("imul %%rax, %%rax" ::: "rax");
}

int main(int argc, char** argv) {
  ADDS(1);
  if (argc == 2) count_up(atol(argv[1]));
}
