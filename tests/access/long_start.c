// A hot loop that comes after more calling contexts than can each have watched code of their own.
#include "test.h"

enum { kElements = 3000, kStride = 3, kRounds = 100 };

#define LEVEL(name, callee) \
  KEEP void name(void) {    \
    callee();               \
    callee();               \
    callee();               \
    callee();               \
    ADD();                  \
  }

KEEP void level0(void) { ADD(); }
LEVEL(level1, level0)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)
LEVEL(level7, level6)
LEVEL(level8, level7)

KEEP void fill(volatile double* values) {
  for (int i = 0; i < kElements; i += kStride) values[i] = 1;
}

int main(void) {
  level8();
  double on_stack[kElements];
  for (int round = 0; round < kRounds; round++) fill(on_stack);
}
