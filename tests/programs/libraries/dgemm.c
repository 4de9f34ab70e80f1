// Multiplies two matrices of the size given, with OpenBLAS.
//
// build: gcc -O2 -lopenblas
// driver: test_libraries.py
#include "test.h"

#include <cblas.h>

int main(int argc, char** argv) {
  const int n = atoi(argv[1]);
  double* a = malloc(sizeof(double) * n * n);
  double* c = calloc(n * n, sizeof(double));
  for (int i = 0; i < n * n; i++) a[i] = 2;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0, c, n);
  printf("%d\n", (int)c[n * n - 1]);
}
