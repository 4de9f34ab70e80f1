// Particles that are still alive are packed together. The twin stores each one, and moves on by 0
// or 1.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { count = 100000 };
static float weights[count];
float kept[count];  // not static, or the compiler would drop the stores

KERNEL int compact(void) {
  int alive = 0;
  for (int i = 0; i < count; ++i) {
#ifdef FIXED
    kept[alive] = weights[i];
    alive += weights[i] > 0.3F;
#else
    if (weights[i] > 0.3F) kept[alive++] = weights[i];
#endif
  }
  return alive;
}

int main(void) {
  for (int i = 0; i < count; ++i) weights[i] = (float)random_real();
  long alive = 0;
  for (int left = 2200; left > 0; --left) alive += compact();
  return print((double)alive);
}
