// A matrix product in vectors of 128 bits. The twin has the widest.
//
// limit: throughput
// rule: narrow-vectors
// shape: realistic
// slow: -O3
// fixed: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

KERNEL void multiply(int n, double* restrict c, const double* restrict a,
                     const double* restrict b) {
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 16; ++k) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}

int main(void) {
  enum { size = 256 };
  const double *a = filled(size * size), *b = filled(size * size);
  double* c = filled(size * size);
  for (int left = 3000; left > 0; --left) multiply(size, c, a, b);
  return print(c[1]);
}
