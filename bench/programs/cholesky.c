// Factors a small matrix again and again: triangular loops of every short length.
#include <math.h>

#include "workload.h"

enum { n = 48 };

KERNEL static void factor(double* lower, const double* matrix) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      double sum = matrix[i * n + j] + (i == j ? n : 0);
      for (int k = 0; k < j; ++k) sum -= lower[i * n + k] * lower[j * n + k];
      lower[i * n + j] = i == j ? sqrt(sum) : sum / lower[j * n + j];
    }
  }
}

int main(int argc, char** argv) {
  const size_t size = (size_t)n * n;
  double *matrix = random_doubles(size), *lower = random_doubles(size);
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) factor(lower, matrix);
  print_clock("factor", start);
  print_result(sum_of(lower, size));
}
