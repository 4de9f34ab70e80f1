// Recursion from two call sites does not make the tree grow with the number of calls.
//
// build: gcc -O1
// expect walk: calls=2**DEPTH-1 self_flop=2**DEPTH-1 total_flop=2**DEPTH-1 contexts=1..3
#include "test.h"

#define DEPTH 17

KEEP void walk(int levels) {
  if (levels > 1) {
    walk(levels - 1);
    walk(levels - 1);
  }
  ADD();
}

int main(void) { walk(DEPTH); }
