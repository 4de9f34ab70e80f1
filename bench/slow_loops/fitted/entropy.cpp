// The entropy of a gas, with two calls of log for each cell. The twin calls the vector version.
//
// limit: throughput
// rule: math-calls
// shape: realistic
// fixed: -O3 -march=native -ffast-math
#include "../slow.h"

constexpr int cells = 3000;

KERNEL void entropy(double* __restrict s, const double* __restrict p,
                    const double* __restrict rho) {
  for (int i = 0; i < cells; ++i) s[i] = log(p[i] + 2) - 1.4 * log(rho[i] + 1);
}

int main() {
  const double *p = filled(cells), *rho = filled(cells);
  double* s = filled(cells);
  for (int left = 25000; left > 0; --left) entropy(s, p, rho);
  return print(s[3]);
}
