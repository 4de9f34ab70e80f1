// Each step of a recurrence needs the one before. The twin works on twelve recurrences at a time.
//
// dependency-chain slow: gcc -O2 -fno-tree-vectorize -DWAYS=1
// dependency-chain fixed: gcc -O2 -fno-tree-vectorize -DWAYS=12
#include "example.h"

enum { rows = 12, size = 2000 };
static double x[size];

KERNEL double smooth(double weight) {
  double total = 0;
  for (int first = 0; first < rows; first += WAYS) {
    double means[WAYS];
    for (int k = 0; k < WAYS; ++k) means[k] = first + k;
    for (int i = 0; i < size; ++i) {
#pragma GCC unroll 12
      for (int k = 0; k < WAYS; ++k) means[k] = weight * means[k] + x[i];
    }
    for (int k = 0; k < WAYS; ++k) total += means[k];
  }
  return total;
}

int main(int argc, char** argv) {
  fill(x, size);
  double total = 0;
  for (long left = repeats(argc, argv, 2e4); left > 0; --left) total = smooth(0.5);
  return print(total);
}
