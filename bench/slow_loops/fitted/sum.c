// A sum into one register. The twin has eight.
//
// limit: dependency-chain
// rule: dependency-chain
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

enum { size = 2048 };

KERNEL double sum(const double* x) {
#ifdef FIXED
  double parts[8] = {0};
  for (int i = 0; i < size; i += 8) {
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) parts[j] += x[i + j];
  }
  return parts[0] + parts[1] + parts[2] + parts[3] + parts[4] + parts[5] + parts[6] + parts[7];
#else
  double total = 0;
  for (int i = 0; i < size; ++i) total += x[i];
  return total;
#endif
}

int main(void) {
  const double* x = filled(size);
  double total = 0;
  for (int left = 500000; left > 0; --left) total += sum(x);
  return print(total);
}
