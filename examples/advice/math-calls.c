// A call of exp() for each element. With -ffast-math, gcc calls glibc's vector version instead.
//
// math-calls slow: gcc -O3 -march=haswell -lm
// math-calls fixed: gcc -O3 -march=haswell -ffast-math -lm
#include <math.h>

#include "example.h"

enum { size = 1024 };
static double x[size], y[size];

KERNEL void decay(double* restrict out, const double* restrict in, int count) {
  for (int i = 0; i < count; ++i) out[i] = exp(-in[i]);
}

int main(int argc, char** argv) {
  fill(x, size);
  for (long left = repeats(argc, argv, 8e4); left > 0; --left) decay(y, x, size);
  return print(y[1]);
}
