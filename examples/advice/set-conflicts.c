// A column of a matrix whose rows are 4 KiB long falls into one cache set. The twin pads the rows.
//
// set-conflicts slow: gcc -O2 -march=haswell -DPADDING=0
// set-conflicts fixed: gcc -O2 -march=haswell -DPADDING=8
#include "example.h"

enum { size = 512 };
static double matrix[size][size + PADDING], column[size];

KERNEL void transpose(int count) {
  for (int j = 0; j < count; ++j)
    for (int i = 0; i < count; ++i) column[i] = matrix[i][j];
}

int main(int argc, char** argv) {
  for (int i = 0; i < size; ++i) fill(matrix[i], size);
  for (long left = repeats(argc, argv, 3000); left > 0; --left) transpose(size);
  return print(column[1]);
}
