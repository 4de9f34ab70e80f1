// One dot product as scalar, SSE and AVX2 code.
//
// build: {gcc|clang} -O2 -fno-tree-vectorize -fno-tree-slp-vectorize -ffp-contract=fast
// needs: avx2 fma
// oracle: yes
// expect scalar: self_flop=2*N+1
// expect sse: self_flop=2*N+2
// expect avx2: self_flop=2*N+4
#include "dot_product.h"

#define N 4096

DOT_PRODUCT(scalar, 1, "sse2")
DOT_PRODUCT(sse, 2, "sse2")
DOT_PRODUCT(avx2, 4, "avx2,fma")

int main(void) {
  check_dot_product(scalar, N);
  check_dot_product(sse, N);
  check_dot_product(avx2, N);
}
