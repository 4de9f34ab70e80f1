// A hot function whose callers take turns is booked to the right one each time.
//
// oracle: yes
// expect a > middle > leaf: calls=N self_flop=N
// expect b > middle > leaf: calls=N self_flop=3*N
#include "test.h"

#define N 2500

KEEP void leaf(long count) { ADDS(count); }

KEEP void middle(long count) {
  leaf(count);
  ADD();
}

KEEP void a(void) { middle(1); }
KEEP void b(void) { middle(3); }

int main(void) {
  void (*volatile callers[])(void) = {a, b};
  for (int i = 0; i < 2 * N; i++) callers[i % 2]();
}
