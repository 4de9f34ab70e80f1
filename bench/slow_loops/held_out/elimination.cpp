// The rows of a band matrix are scaled by their pivots. The twin divides once for each row.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

constexpr int rows = 64, band = 48;

KERNEL void scale(double* __restrict to, const double* __restrict from, int width) {
  for (int row = 0; row < rows; ++row, to += width, from += width) {
    const double pivot = from[width / 2];
#ifdef FIXED
    for (int k = 0; k < width; ++k) to[k] = from[k] * (1 / pivot);
#else
    for (int k = 0; k < width; ++k) to[k] = from[k] / pivot;
#endif
  }
}

int main() {
  double *a = filled(rows * band), *scaled = filled(rows * band);
  for (int left = 120'000; left > 0; --left) scale(scaled, a, band);
  return print(scaled[77]);
}
