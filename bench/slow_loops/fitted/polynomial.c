// A polynomial at many points, not vectorised. The twin is.
//
// limit: throughput
// rule: scalar-loop
// slow: -O2
// fixed: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

enum { size = 1024 };

KERNEL void polynomial(double* restrict out, const double* restrict in, int count) {
  for (int i = 0; i < count; ++i) {
    const double t = in[i];
    out[i] = 1 + t * (0.9 + t * (0.8 + t * (0.7 + t * (0.6 + t * (0.5 + t * 0.4)))));
  }
}

int main(void) {
  const double* x = filled(size);
  double* y = filled(size);
  for (int left = 400000; left > 0; --left) polynomial(y, x, size);
  return print(y[1]);
}
