// One cell in eight is active, so most lanes are masked off. The twin keeps those cells together.
//
// masked-lanes slow: gcc -O3 -march=haswell -fno-trapping-math
// masked-lanes fixed: gcc -O3 -march=haswell -fno-trapping-math -DFIXED
#include "example.h"

enum { size = 1024, one_in = 8 };
static double x[size], y[size];
static long active[size];

KERNEL void react(double* restrict out, const double* restrict in, int count) {
  for (int i = 0; i < count; ++i) {
    if (active[i]) out[i] = 1 + in[i] * (0.5 + in[i] * 0.25);
  }
}

int main(int argc, char** argv) {
#ifdef FIXED
  const int count = size / one_in, step = 1;
#else
  const int count = size, step = one_in;
#endif
  fill(x, size);
  for (int i = 0; i < count; i += step) active[i] = 1;
  for (long left = repeats(argc, argv, 1.5e6); left > 0; --left) react(y, x, count);
  return print(y[0]);
}
