// A program with far more call paths than the budget. One of its million paths has FLOPs, and a
// later one is hot.
//
// build: gcc -O1 -fno-optimize-sibling-calls
// driver: test_cold_calls.py
#include "test.h"

static volatile long sink;

KEEP void rare(void) { ADDS(7); }

KEEP void level0(long path) {
  if (path == 0xbeef7) rare();
}

#define LEVEL(name, below)             \
  KEEP void name(long path) {          \
    below(2 * path);                   \
    __asm__ volatile("" ::: "memory"); \
    below(2 * path + 1);               \
  }
#define FIVE_LEVELS(a, b, c, d, e, below) \
  LEVEL(a, below) LEVEL(b, a) LEVEL(c, b) LEVEL(d, c) LEVEL(e, d)

FIVE_LEVELS(level1, level2, level3, level4, level5, level0)
FIVE_LEVELS(level6, level7, level8, level9, level10, level5)
FIVE_LEVELS(level11, level12, level13, level14, level15, level10)
FIVE_LEVELS(level16, level17, level18, level19, level20, level15)

KEEP void spin(void) {
  for (long i = 0; i < 20000000; ++i) sink = i;
}
KEEP void inner(void) { spin(); }
KEEP void middle(void) { inner(); }
KEEP void outer(void) { middle(); }

int main(void) {
  level20(0);
  outer();
}
