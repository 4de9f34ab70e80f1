// A dot product of N doubles in vectors of LANES: 2N FLOPs, and LANES more to add up the lanes.
#pragma once

#include "test.h"

#define DOT_PRODUCT(name, LANES, features)                                                      \
  __attribute__((target(features))) KEEP double name(const double* x, const double* y, int n) { \
    typedef double Vector __attribute__((vector_size(8 * LANES), aligned(8)));                  \
    Vector sums = {0};                                                                          \
    for (int i = 0; i < n; i += LANES) sums += *(Vector*)&x[i] * *(Vector*)&y[i];               \
    double sum = 0;                                                                             \
    for (int lane = 0; lane < LANES; lane++) sum += sums[lane];                                 \
    return sum;                                                                                 \
  }

static inline void check_dot_product(double (*dot)(const double*, const double*, int), int n) {
  double* twos = malloc(n * sizeof *twos);
  for (int i = 0; i < n; i++) twos[i] = 2;
  CHECK(dot(twos, twos, n) == 4 * n);
}
