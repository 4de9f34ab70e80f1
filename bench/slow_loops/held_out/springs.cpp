// The forces in a chain of springs, built without optimisation. The twin is optimised.
//
// limit: throughput
// rule: unoptimised
// shape: realistic
// slow: -O0
// fixed: -O2
#include "../slow.h"

constexpr int beads = 1000;

KERNEL void forces(double* f, const double* x, const double* k) {
  for (int i = 1; i < beads - 1; ++i) {
    const double left = x[i] - x[i - 1];
    const double right = x[i + 1] - x[i];
    f[i] = k[i] * right * (1 + right * right) - k[i - 1] * left * (1 + left * left);
  }
}

int main() {
  double *f = filled(beads), *x = filled(beads), *k = filled(beads);
  for (int left = 180'000; left > 0; --left) forces(f, x, k);
  return print(f[5]);
}
