// A sparse product that was built without optimisation. The twin has -O2.
//
// limit: throughput
// rule: unoptimised
// shape: realistic
// slow: -O0
// fixed: -O2
#include "../slow.h"

enum { rows = 2000, per_row = 15 };
static int starts[rows + 1], columns[rows * per_row];

KERNEL void multiply(double* y, const double* values, const double* x) {
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

int main(void) {
  for (int row = 0; row <= rows; ++row) starts[row] = row * per_row;
  for (int k = 0; k < rows * per_row; ++k) columns[k] = (k / per_row + 7 * (k % per_row)) % rows;
  const double *values = filled(rows * per_row), *x = filled(rows);
  double* y = filled(rows);
  for (int left = 12000; left > 0; --left) multiply(y, values, x);
  return print(y[1]);
}
