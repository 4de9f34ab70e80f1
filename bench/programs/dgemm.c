// A dense matrix product through the system's OpenBLAS.
#include <cblas.h>

#include "workload.h"

enum { n = 600 };

KERNEL static void multiply(double* c, const double* a, const double* b, long repeats) {
  for (long i = 0; i < repeats; ++i) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 1, c, n);
  }
}

int main(int argc, char** argv) {
  double *a = random_doubles(n * n), *b = random_doubles(n * n), *c = random_doubles(n * n);
  const double start = cpu_seconds();
  multiply(c, a, b, repeats_from(argc, argv));
  print_clock("multiply", start);
  print_result(sum_of(c, n * n));
}
