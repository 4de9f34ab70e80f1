// Two-dimensional complex transforms, there and back, through the system's FFTW.
#include <fftw3.h>

#include "workload.h"

enum { n = 240, doubles = 2 * n * n };

KERNEL static void round_trip(fftw_plan forward, fftw_plan backward, double* data) {
  fftw_execute(forward);
  fftw_execute(backward);
  for (int i = 0; i < doubles; ++i) data[i] *= 1.0 / (n * n);
}

int main(int argc, char** argv) {
  double* data = random_doubles(doubles);
  fftw_complex* grid = (fftw_complex*)data;
  // An estimated plan does not depend on timing, so every run executes the same code.
  fftw_plan forward = fftw_plan_dft_2d(n, n, grid, grid, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_plan backward = fftw_plan_dft_2d(n, n, grid, grid, FFTW_BACKWARD, FFTW_ESTIMATE);
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) round_trip(forward, backward, data);
  print_clock("round_trip", start);
  print_result(sum_of(data, doubles));
}
