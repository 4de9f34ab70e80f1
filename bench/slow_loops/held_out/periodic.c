// Sites of a periodic lattice find their neighbours by a remainder. The twin has a constant size.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { size = 1000 };
static int spins[size];

KERNEL long energy(unsigned length) {
#ifdef FIXED
  length = size;
#endif
  long sum = 0;
  for (unsigned i = 0; i < length; ++i)
    sum += (long)spins[i] * (spins[(i + 1) % length] + spins[(i + 37) % length]);
  return sum;
}

int main(void) {
  for (int i = 0; i < size; ++i) spins[i] = i % 3 - 1;
  long sum = 0;
  for (int left = 150000; left > 0; --left) sum += energy(size);
  return print((double)sum);
}
