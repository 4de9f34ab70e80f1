// A recursive filter over eight channels of sound. The twin filters four at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// shape: realistic
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

#ifdef FIXED
enum { ways = 4 };
#else
enum { ways = 1 };
#endif
enum { channels = 8, samples = 1500 };
static float in[channels][samples], out[channels][samples];

KERNEL void filter(int first) {
  float last[ways] = {0}, before[ways] = {0};
  for (int i = 0; i < samples; ++i) {
#pragma GCC unroll 4
    for (int k = 0; k < ways; ++k) {
      const float y = 0.2F * in[first + k][i] + 0.9F * last[k] - 0.3F * before[k];
      before[k] = last[k];
      out[first + k][i] = last[k] = y;
    }
  }
}

int main(void) {
  for (int i = 0; i < channels * samples; ++i) in[i / samples][i % samples] = (float)random_real();
  for (int left = 20000; left > 0; --left) {
    for (int first = 0; first < channels; first += ways) filter(first);
  }
  return print(out[3][99]);
}
