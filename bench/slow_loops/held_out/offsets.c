// Integer coordinates are shifted, and might overlap their own number. The twin says they do not.
//
// limit: throughput
// rule: aliasing
// slow: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

#ifdef FIXED
#define APART restrict
#else
#define APART
#endif
static int cells[4000], shifted[4000];

KERNEL void shift(int* APART to, const int* APART from, const int* count, const int* origin) {
  for (int i = 0; i < *count; ++i) to[i] = 3 * (from[i] - *origin) + 1;
}

int main(void) {
  const int count = 4000, origin = 17;
  for (int i = 0; i < count; ++i) cells[i] = i;
  for (int left = 300000; left > 0; --left) shift(shifted, cells, &count, &origin);
  return print(shifted[99]);
}
