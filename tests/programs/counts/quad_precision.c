// Quad precision is done in software. Its operations are counted apart from the FLOPs, and the
// instructions by which its routines raise exceptions are no FLOPs of the program.
//
// build: gcc -O1 {-static-libgcc|-shared-libgcc}
// build: clang -O1
// expect summary: quad_operations=4*N flop=N flop_sp=0
#include "test.h"

#define N 500

static volatile __float128 third = 1, sum;
static volatile double narrowed;

int main(void) {
  for (int i = 0; i < N; i++) {
    third = third / 3;
    sum = sum + third * sum - 0.1Q;
    if (sum < third) narrowed = (double)sum;
  }
  ADDS(N);
}
