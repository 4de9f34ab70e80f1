// A filter with more sums than registers. The twin works on a smaller block.
//
// limit: throughput
// rule: spills
// slow: -O3 -march=haswell
#include "../slow.h"

#ifdef FIXED
enum { block = 6 };
#else
enum { block = 24 };
#endif
typedef double Vector __attribute__((vector_size(32)));
enum { size = 240, taps = 64 };
static Vector x[size + taps], y[size];
static double weights[taps];

KERNEL void filter(Vector* restrict out, const Vector* restrict in, int count) {
  for (int first = 0; first < size; first += block) {
    Vector sums[block] = {0};
    for (int tap = 0; tap < count; tap += 2) {
#pragma GCC unroll 24
      for (int i = 0; i < block; ++i) sums[i] += weights[tap] * in[first + tap + i];
    }
#pragma GCC unroll 24
    for (int i = 0; i < block; ++i) out[first + i] = sums[i];
  }
}

int main(void) {
  fill(weights, taps);
  for (int i = 0; i < size + taps; ++i) x[i] += i;
  for (int left = 200000; left > 0; --left) filter(y, x, taps);
  return print(y[1][0]);
}
