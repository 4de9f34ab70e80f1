// Five-point heat diffusion, with a parallel loop and its barrier in each step.
#include "workload.h"

enum { n = 1000 };

KERNEL static void diffuse(double* restrict out, const double* in) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; ++y) {
    for (int i = y * n + 1; i < (y + 1) * n - 1; ++i) {
      out[i] = 0.2 * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
  }
}

int main(int argc, char** argv) {
  double *a = random_doubles(n * n), *b = random_doubles(n * n);
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) {
    diffuse(b, a);
    diffuse(a, b);
  }
  print_clock("diffuse", start);
  print_result(sum_of(a, n * n));
}
