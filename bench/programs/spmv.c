// A sparse matrix in compressed rows, with 5 to 30 entries in each, times a vector.
#include "workload.h"

enum { rows = 50000, fewest = 5, most = 30, band = 2000 };

static int first[rows + 1], column[rows * most];

KERNEL static void multiply(double* restrict y, const double* value, const double* x) {
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int k = first[row]; k < first[row + 1]; ++k) sum += value[k] * x[column[k]];
    y[row] += sum;
  }
}

int main(int argc, char** argv) {
  for (int row = 0; row < rows; ++row) {
    first[row + 1] = first[row] + fewest + next_random() % (most - fewest + 1);
    for (int k = first[row]; k < first[row + 1]; ++k) {
      column[k] = (row + next_random() % band) % rows;
    }
  }
  double *value = random_doubles(first[rows]), *x = random_doubles(rows), *y = random_doubles(rows);
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) multiply(y, value, x);
  print_clock("multiply", start);
  print_result(sum_of(y, rows));
}
