// Walks three heap blocks that one wrapper allocates. With -DSTRIDE=8, one of them is walked with
// gaps.
#include <stdlib.h>

#include "test.h"

#ifndef STRIDE
#define STRIDE 1
#endif

enum { size = 8000, turns = 1000 };

KEEP double* block(void) {
  double* volatile values = calloc(size, sizeof(double));
  return values;
}

KEEP void walk(volatile double* sum, volatile double* dense, volatile double* other) {
  for (long i = 0; i < turns; ++i) {
    sum[i] = dense[i] + other[STRIDE * i];
  }
}

int main(void) {
  double* sum = block();
  double* dense = block();
  double* other = block();
  walk(sum, dense, other);
}
