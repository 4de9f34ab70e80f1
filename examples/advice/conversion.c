// Constants without an `f` take every float to double precision and back.
//
// conversion slow: gcc -O3 -march=haswell
// conversion fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 1024 };
static float x[size], y[size];

KERNEL void blend(float* restrict out, const float* restrict in, int count) {
#ifdef FIXED
  for (int i = 0; i < count; ++i) out[i] = 0.9f * out[i] + 0.1f * in[i];
#else
  for (int i = 0; i < count; ++i) out[i] = 0.9 * out[i] + 0.1 * in[i];
#endif
}

int main(int argc, char** argv) {
  for (int i = 0; i < size; ++i) x[i] = (float)(1 + i);
  for (long left = repeats(argc, argv, 1e6); left > 0; --left) blend(y, x, size);
  return print(y[1]);
}
