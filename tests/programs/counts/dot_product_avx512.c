// The same dot product as AVX-512 code.
//
// build: gcc -O2 -fno-tree-vectorize -fno-tree-slp-vectorize
// needs: avx512f
// oracle: yes
// expect avx512: self_flop=2*N+8
#include "dot_product.h"

#define N 4096

DOT_PRODUCT(avx512, 8, "avx512f")

int main(void) { check_dot_product(avx512, N); }
