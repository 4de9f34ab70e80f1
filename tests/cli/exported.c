// A call tree with known FLOPs, recursion, and a name that each format has to escape.
#include "../../include/eaves.h"

#define KEPT static __attribute__((noipa))

KEPT void leaf(long n) {
  for (long i = 0; i < n; i++) {
    double x = 1;
    __asm__ volatile("addsd %0, %0" : "+x"(x));
  }
}

static inline __attribute__((always_inline)) void small(void) { leaf(1000); }

KEPT void even(int depth);
KEPT void odd(int depth) {
  even(depth - 1);
  leaf(1);
}
KEPT void even(int depth) {
  if (depth > 0) odd(depth - 1);
  leaf(10);
}

int main(void) {
  small();
  even(20);
  eaves_begin("a;b \"c\"");
  leaf(50000000);
  eaves_end("a;b \"c\"");
  return 0;
}
