// A delay line wraps by a remainder. The twin has a counter that wraps.
//
// limit: divider
// rule: division
// slow: -O2
#include "../slow.h"

static int line[1500];

KERNEL long echo(unsigned long count, unsigned long length) {
  long sum = 0;
#ifdef FIXED
  for (unsigned long i = 0, at = 0; i < count; ++i, at = at + 1 == length ? 0 : at + 1)
    sum += line[at];
#else
  for (unsigned long i = 0; i < count; ++i) sum += line[i % length];
#endif
  return sum;
}

int main(void) {
  for (int i = 0; i < 1500; ++i) line[i] = i % 5;
  return print((double)echo(250000000, 1500));
}
