// A compiled loop nest is named by its source lines, and counted exactly.
//
// build: {gcc|clang} -O1 -fno-unroll-loops
// oracle: yes
// expect multiply: loops=3 self_flop=2*N**3
// expect loop in multiply: line=rows calls=1 iterations=N total_flop=2*N**3
// expect loop in multiply: line=columns calls=N iterations=N**2 self_flop=0 self_bytes=8*N**2
// expect loop in multiply: line=inner calls=N**2 iterations=N**3 self_bytes=16*N**3
// expect line product: flop=2*N**3
#include "test.h"

#define N 20

KEEP void multiply(double (*a)[N], double (*b)[N], double (*c)[N]) {
  for (int i = 0; i < N; i++) {    // @rows
    for (int j = 0; j < N; j++) {  // @columns
      double sum = 0;
      for (int k = 0; k < N; k++) {  // @inner
        sum += a[i][k] * b[k][j];    // @product
      }
      c[i][j] = sum;
    }
  }
}

int main(void) {
  static double a[N][N], b[N][N], c[N][N];
  multiply(a, b, c);
}
