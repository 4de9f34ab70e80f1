// What the slow loops share. bench/README.md describes the lines at the top of each.
#pragma once

#include <math.h>
#include <stdint.h>

#include "../../examples/advice/example.h"

static inline uint32_t random_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

// Lies in [0, 1).
static inline double random_real(void) { return random_bits() / 4294967296.0; }

static inline double* filled(int count) {
  double* values = (double*)aligned_alloc(64, count * sizeof(double));
  fill(values, count);
  return values;
}

// The numbers from 0, in a random order.
static inline int* shuffled(int count) {
  int* order = (int*)calloc(count, sizeof(int));
  for (int i = 1; i < count; ++i) {
    const int other = (int)(random_bits() % (i + 1));
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}
