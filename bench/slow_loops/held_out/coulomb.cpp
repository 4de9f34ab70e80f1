// The potential of charges at a point: a sum that is not vectorised. The twin names the reduction.
//
// limit: divider
// rule: scalar-loop
// shape: realistic
// slow: -O2 -march=native -fno-math-errno -fno-tree-vectorize
// fixed: -O2 -march=native -fno-math-errno -mprefer-vector-width=512 -fopenmp-simd
#include "../slow.h"

constexpr int charges = 1000;

KERNEL double potential(const double* x, const double* y, const double* q, double at) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < charges; ++i)
    sum += q[i] / sqrt((x[i] - at) * (x[i] - at) + y[i] * y[i] + 0.01);
  return sum;
}

int main() {
  const double *x = filled(charges), *y = filled(charges), *q = filled(charges);
  double sum = 0;
  for (int point = 0; point < 130'000; ++point) sum += potential(x, y, q, point * 1e-5);
  return print(sum);
}
