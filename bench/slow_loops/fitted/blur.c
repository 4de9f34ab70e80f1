// A convolution of seven taps in vectors of 128 bits. The twin has the widest.
//
// limit: throughput
// rule: narrow-vectors
// slow: -O3
// fixed: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

enum { size = 3000 };
static float x[size + 6], y[size];

KERNEL void blur(float* restrict out, const float* restrict in, int count) {
  for (int i = 0; i < count; ++i) {
    out[i] = 0.05F * in[i] + 0.1F * in[i + 1] + 0.2F * in[i + 2] + 0.3F * in[i + 3] +
             0.21F * in[i + 4] + 0.11F * in[i + 5] + 0.03F * in[i + 6];
  }
}

int main(void) {
  for (int i = 0; i < size + 6; ++i) x[i] = (float)(i % 9);
  for (int left = 500000; left > 0; --left) blur(y, x, size);
  return print(y[7]);
}
