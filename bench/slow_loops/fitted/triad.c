// A triad in DRAM, not vectorised. The twin is, which gains little.
//
// limit: bandwidth
// rule: scalar-loop
// slow: -O2
// fixed: -O3 -march=native
#include "../slow.h"

enum { size = 8000000 };

KERNEL void triad(double* restrict a, const double* restrict b, const double* restrict c,
                  int count) {
  for (int i = 0; i < count; ++i) a[i] = b[i] + 3 * c[i];
}

int main(void) {
  double *a = filled(size), *b = filled(size), *c = filled(size);
  for (int left = 150; left > 0; --left) triad(a, b, c, size);
  return print(a[1]);
}
