// Two functions that the linker has folded into one.
//
// driver: test_folded.py
#include "test.h"

#define N 100

KEEP void left(long count) { ADDS(count); }
KEEP void right(long count) { ADDS(count); }

int main(void) {
  left(N);
  right(2 * N);
  ADDS(7);
}
