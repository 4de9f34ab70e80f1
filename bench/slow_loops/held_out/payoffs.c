// Options are priced backwards on a binomial tree, not vectorised. The twin is.
//
// limit: throughput
// rule: scalar-loop
// shape: realistic
// slow: -O2 -march=native -fno-tree-vectorize
// fixed: -O2 -march=native -mprefer-vector-width=512 -fopenmp-simd
#include "../slow.h"

enum { steps = 1600 };

KERNEL void step_back(double* restrict to, const double* restrict from,
                      const double* restrict early, int count) {
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    const double held = 0.501 * from[i + 1] + 0.498 * from[i];
    to[i] = held > early[i] ? held : early[i];
  }
}

int main(void) {
  double *a = filled(steps + 8), *b = filled(steps + 8), *early = filled(steps + 8);
  for (int option = 0; option < 800; ++option) {
    for (int count = steps; count > 0; count -= 2) {
      step_back(b, a, early, count);
      step_back(a, b, early, count - 1);
    }
  }
  return print(a[0]);
}
