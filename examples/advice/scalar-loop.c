// A sum must be taken in order, and so one element at a time, until the compiler is told otherwise.
//
// scalar-loop slow: gcc -O3 -march=haswell -fopenmp-simd
// scalar-loop fixed: gcc -O3 -march=haswell -fopenmp-simd -DFIXED
#include "example.h"

enum { size = 1024 };
static double x[size];

KERNEL double sum_of(const double* values, int count) {
  double sum = 0;
#ifdef FIXED
#pragma omp simd reduction(+ : sum)
#endif
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}

int main(int argc, char** argv) {
  fill(x, size);
  double total = 0;
  for (long left = repeats(argc, argv, 5e5); left > 0; --left) total += sum_of(x, size);
  return print(total);
}
