// Rows of 31 elements leave 15 over after a vector loop that takes 16 a turn. The twin pads them.
//
// remainder-loop slow: clang -O3 -march=haswell -DCOLUMNS=31
// remainder-loop fixed: clang -O3 -march=haswell -DCOLUMNS=32
#include "example.h"

enum { rows = 32, columns = COLUMNS };
double x[rows * columns], y[rows * columns];
int length = columns;

KERNEL void relax(double* restrict out, const double* restrict in) {
  for (int row = 0; row < rows; ++row) {
    const double weight = 1.0 + row;
    for (int i = row * length; i < (row + 1) * length; ++i) {
      out[i] = 0.5 * out[i] + weight * in[i];
    }
  }
}

int main(int argc, char** argv) {
  fill(x, rows * columns);
  for (long left = repeats(argc, argv, 8e5); left > 0; --left) relax(y, x);
  return print(y[1]);
}
