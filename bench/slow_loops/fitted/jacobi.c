// A stencil of seven points in DRAM, in vectors of 128 bits. The twin has the widest, which gains
// little.
//
// limit: bandwidth
// rule: narrow-vectors
// shape: realistic
// slow: -O3
// fixed: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

enum { n = 240 };
typedef double Plane[n][n];

KERNEL void sweep(Plane* restrict v, Plane* restrict u) {
  for (int i = 1; i < n - 1; ++i) {
    for (int j = 1; j < n - 1; ++j) {
      for (int k = 1; k < n - 1; ++k) {
        v[i][j][k] = 0.16 * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +
                             u[i][j][k - 1] + u[i][j][k + 1]);
      }
    }
  }
}

int main(void) {
  Plane *u = (Plane*)filled(n * n * n), *v = (Plane*)filled(n * n * n);
  for (int left = 50; left > 0; --left) {
    sweep(v, u);
    sweep(u, v);
  }
  return print(u[3][3][3]);
}
