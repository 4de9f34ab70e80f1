// A branch on random values. Those of the twin are sorted.
//
// limit: branches
// rule: branches
// slow: -O2
#include "../slow.h"

enum { size = 200000 };
static float x[size], bins[64];

KERNEL double split(void) {
  double rest = 0;
  for (int i = 0; i < size; ++i) {
    if (x[i] < 0.5F) {
      bins[i % 64] += x[i];
    } else {
      rest += x[i];
    }
  }
  return rest;
}

int main(void) {
  for (int i = 0; i < size; ++i) {
#ifdef FIXED
    x[i] = (float)i / size;
#else
    x[i] = (float)random_real();
#endif
  }
  double rest = 0;
  for (int left = 700; left > 0; --left) rest += split();
  return print(rest > 0);
}
