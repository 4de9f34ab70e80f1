// `kernel` does 1,000 FLOP under `rare` and WORK under `often`. With -DREVISED its lines move, and
// `helper` has another name.
#include <stdio.h>
#include <stdlib.h>

#include "test.h"

#ifdef REVISED
#define helper assistant
#line 100
#endif

KEEP void kernel(long count) {
  double sum = 0;
  for (long i = 0; i < count; ++i) __asm__ volatile("addsd %0, %0" : "+x"(sum));
}

KEEP void helper(void) { __asm__ volatile("ucomisd %xmm0, %xmm0"); }
KEEP void rare(void) { kernel(1000); }
KEEP void often(void) { kernel(WORK); }

int main(int argc, char** argv) {
  rare();
  often();
  helper();
  for (int i = 1; i < argc; ++i) printf("<%s>", argv[i]);
  return 0;
}
