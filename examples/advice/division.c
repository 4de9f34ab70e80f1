// Every element is divided by the same number. The twin divides once, and multiplies.
//
// division slow: gcc -O3 -march=haswell
// division fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 1024 };
static double x[size], y[size];

KERNEL void normalise(double* restrict out, const double* restrict in, double norm, int count) {
#ifdef FIXED
  const double inverse = 1 / norm;
  for (int i = 0; i < count; ++i) out[i] = in[i] * inverse;
#else
  for (int i = 0; i < count; ++i) out[i] = in[i] / norm;
#endif
}

int main(int argc, char** argv) {
  fill(x, size);
  for (long left = repeats(argc, argv, 1e6); left > 0; --left) normalise(y, x, 3, size);
  return print(y[1]);
}
