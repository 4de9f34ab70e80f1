// Two functions call each other, and only the third level goes on through an inlined function.
#include "test.h"

void odd(int level);

__attribute__((always_inline)) static inline void late(int level) { odd(level + 1); }

KEEP void even(int level) {
  if (level == 0) {
    odd(level + 1);
  } else {
    late(level);
  }
  ADD();
}

KEEP void odd(int level) {
  if (level < 3) {
    even(level + 1);
  } else {
    ADDS(200000000);
  }
  ADD();
}

int main(void) { even(0); }
