// Multiplies two matrices, slowly. The tutorial finds out why, and mends it.
#include <stdio.h>
#include <stdlib.h>

// c += a b, for n by n matrices that are stored row by row.
static void multiply(int n, double* restrict c, const double* a, const double* b) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      for (int k = 0; k < n; ++k) {
        c[i * n + j] += a[i * n + k] * b[k * n + j];
      }
    }
  }
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 800;
  double* a = calloc(n * n, sizeof *a);
  double* b = calloc(n * n, sizeof *b);
  double* c = calloc(n * n, sizeof *c);
  if (n < 1 || !a || !b || !c) return 1;
  for (int i = 0; i < n * n; ++i) {
    a[i] = i % 7;
    b[i] = i % 5;
  }

  multiply(n, c, a, b);

  double trace = 0;
  for (int i = 0; i < n; ++i) trace += c[i * n + i];
  printf("trace %.0f\n", trace);
  return 0;
}
