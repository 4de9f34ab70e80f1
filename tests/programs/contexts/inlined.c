// A function inlined at three sites is one row with three contexts.
//
// build: {gcc|clang} -O2
// oracle: yes
// expect kernel: inlined=True contexts=3 self_flop=6*N
// expect main > kernel: contexts=2 self_flop=3*N
// expect main > other > wrapper > kernel: contexts=1 self_flop=3*N
// expect main: self_flop=0 total_flop=6*N
#include "test.h"

#define N 1000

__attribute__((always_inline)) static inline void kernel(long count) { ADDS(count); }
__attribute__((always_inline)) static inline void wrapper(void) { kernel(3 * N); }

KEEP void other(void) { wrapper(); }

int main(void) {
  kernel(N);
  kernel(2 * N);
  other();
}
