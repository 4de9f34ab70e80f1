// Gaussian orbitals on a grid, with a call of exp for each point. The twin calls the vector
// version.
//
// limit: throughput
// rule: math-calls
// shape: realistic
// slow: -O3 -march=x86-64-v3
// fixed: -O3 -march=x86-64-v3 -ffast-math
#include "../slow.h"

enum { points = 2048 };

KERNEL void add_orbital(double* restrict psi, const double* restrict r, double alpha) {
  for (int i = 0; i < points; ++i) psi[i] += r[i] * exp(-alpha * r[i] * r[i]);
}

int main(void) {
  double *psi = filled(points), *r = filled(points);
  for (int k = 0; k < 70000; ++k) add_orbital(psi, r, 0.01 + k * 1e-6);
  return print(psi[3]);
}
