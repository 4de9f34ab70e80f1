// A total counts recursion once.
//
// build: gcc -O2 {-fno-optimize-sibling-calls|-O0}
// oracle: yes
// expect descend: calls=20 self_flop=20*N total_flop=20*N
// expect loop in descend: calls=20 iterations=20*N total_flop=20*N
// expect main: total_flop=20*N
#include "test.h"

#define N 1000

KEEP void descend(int levels) {
  ADDS(N);
  if (levels > 1) descend(levels - 1);
}

int main(void) { descend(20); }
