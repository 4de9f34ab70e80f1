// Each row is worked out by itself, so threads can share the rows.
//
// parallelise slow: gcc -O3 -march=haswell -fopenmp
// parallelise fixed: gcc -O3 -march=haswell -fopenmp -DFIXED
#include "example.h"

enum { rows = 1024, size = 256 };
static double x[size], y[rows];

KERNEL void evaluate(int count) {
#ifdef FIXED
#pragma omp parallel for
#endif
  for (int row = 0; row < count; ++row) {
    double value = 0;
    for (int i = 0; i < size; ++i) value = value * row / rows + x[i];
    y[row] = value;
  }
}

int main(int argc, char** argv) {
  fill(x, size);
  for (long left = repeats(argc, argv, 1200); left > 0; --left) evaluate(rows);
  return print(y[rows - 1]);
}
