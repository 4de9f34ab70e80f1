// A filter that works on 24 vectors of outputs at once, with 16 registers. The twin takes 6.
//
// spills slow: gcc -O3 -march=haswell -DBLOCK=24
// spills fixed: gcc -O3 -march=haswell -DBLOCK=6
#include "example.h"

typedef double Vector __attribute__((vector_size(32)));

enum { size = 240, taps = 64 };
static Vector x[size + taps], y[size];
static double weights[taps];

KERNEL void filter(Vector* restrict out, const Vector* restrict in, int count) {
  for (int first = 0; first < size; first += BLOCK) {
    Vector sums[BLOCK] = {0};
    for (int tap = 0; tap < count; tap += 2) {
#pragma GCC unroll 24
      for (int i = 0; i < BLOCK; ++i) sums[i] += weights[tap] * in[first + tap + i];
    }
#pragma GCC unroll 24
    for (int i = 0; i < BLOCK; ++i) out[first + i] = sums[i];
  }
}

int main(int argc, char** argv) {
  fill(weights, taps);
  for (int i = 0; i < size + taps; ++i) x[i] += i;
  for (long left = repeats(argc, argv, 1.5e5); left > 0; --left) filter(y, x, taps);
  return print(y[1][0]);
}
