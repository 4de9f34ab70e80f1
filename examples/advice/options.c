// A polynomial at many points. Here the compiler's options make all the difference.
//
// narrow-vectors slow: gcc -O3 -march=haswell -mprefer-vector-width=128
// narrow-vectors fixed: gcc -O3 -march=native -mprefer-vector-width=512
// no-fma slow: gcc -O3 -mavx
// no-fma fixed: gcc -O3 -mavx -mfma
// unoptimised slow: gcc -O0
// unoptimised fixed: gcc -O2
// no-debug-info slow: gcc -O2 -g0
// no-debug-info fixed: gcc -O2 -g
#include "example.h"

enum { size = 1024 };
static double x[size], y[size];

KERNEL void polynomial(double* restrict out, const double* restrict in, int count) {
  for (int i = 0; i < count; ++i) {
    const double t = in[i];
    out[i] = 1 + t * (0.9 + t * (0.8 + t * (0.7 + t * (0.6 + t * (0.5 + t * (0.4 + t * 0.3))))));
  }
}

int main(int argc, char** argv) {
  fill(x, size);
  for (long left = repeats(argc, argv, 3e5); left > 0; --left) polynomial(y, x, size);
  return print(y[1]);
}
