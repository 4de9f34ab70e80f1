// One function walks an array in three ways: while paused, in a region, and outside it.
#include <eaves.h>

enum { n = 1 << 14 };

static double table[n];

__attribute__((noipa)) static void walk(int step) {
  for (int i = 0; i < n; i += step) table[i] += 1;  // @walk
}

int main(void) {
  eaves_pause();
  walk(1);
  eaves_resume();
  eaves_begin("coarse");
  walk(8);
  eaves_end("coarse");
  walk(2);
}
