// A sparse product on a mesh whose points are numbered at random. The twin numbers neighbours
// alike.
//
// limit: memory-latency
// rule: gather
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { rows = 8000000, per_row = 4 };

KERNEL void multiply(double* restrict y, const int* restrict columns, const double* restrict x) {
  for (long row = 0; row < rows; ++row) {
    double sum = 0;
    for (int k = 0; k < per_row; ++k) sum += x[columns[row * per_row + k]];
    y[row] = sum;
  }
}

int main(void) {
  int* columns = malloc(sizeof(int) * rows * per_row);
  for (int k = 0; k < rows * per_row; ++k) {
#ifdef FIXED
    columns[k] = (int)((k / per_row + random_bits() % 64) % rows);
#else
    columns[k] = (int)(random_bits() % rows);
#endif
  }
  double *x = filled(rows), *y = filled(rows);
  for (int left = 10; left > 0; --left) multiply(y, columns, x);
  return print(y[1] > 0);
}
