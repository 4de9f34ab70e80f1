// Gauss-Seidel sweeps over four fields. The twin relaxes all four in one loop.
//
// limit: dependency-chain
// rule: dependency-chain
// shape: realistic
#include "../slow.h"

#ifdef FIXED
enum { ways = 4 };
#else
enum { ways = 1 };
#endif
enum { fields = 4, rows = 60, columns = 410 };
static double u[fields][rows][columns];

KERNEL void relax(int first) {
  for (int i = 1; i < rows - 1; ++i) {
    for (int j = 1; j < columns - 1; ++j) {
#pragma GCC unroll 4
      for (int k = 0; k < ways; ++k) {
        double(*v)[columns] = u[first + k];
        v[i][j] = 0.25 * (v[i][j - 1] + v[i][j + 1] + v[i - 1][j] + v[i + 1][j]);
      }
    }
  }
}

int main(void) {
  fill(&u[0][0][0], fields * rows * columns);
  for (int left = 2000; left > 0; --left) {
    for (int first = 0; first < fields; first += ways) relax(first);
  }
  return print(u[1][5][5]);
}
