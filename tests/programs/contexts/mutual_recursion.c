// Of two functions that call each other, the second's total leaves out the first's first level.
//
// build: gcc -O2 {-fno-optimize-sibling-calls|-foptimize-sibling-calls}
// oracle: yes
// expect ping: calls=10 self_flop=10*N total_flop=20*N
// expect pong: calls=10 self_flop=10*N total_flop=19*N
#include "test.h"

#define N 1000

void pong(int levels);

KEEP void ping(int levels) {
  ADDS(N);
  if (levels > 1) pong(levels - 1);
}

KEEP void pong(int levels) {
  ADDS(N);
  if (levels > 1) ping(levels - 1);
}

int main(void) { ping(20); }
