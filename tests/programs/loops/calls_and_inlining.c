// A loop's self includes code inlined into it and leaves out real calls; a function's has neither.
//
// build: {gcc|clang} -O1 -fno-unroll-loops
// oracle: yes
// expect loop in work: calls=1 iterations=N self_flop=2*N total_flop=3*N
// expect work: self_flop=N total_flop=3*N
// expect work > inlined: self_flop=N inlined=True
// expect work > called: self_flop=N calls=N inlined=False
#include "test.h"

#define N 3000

__attribute__((always_inline)) static inline void inlined(void) { ADD(); }
KEEP void called(void) { ADD(); }

KEEP void work(void) {
  for (int i = 0; i < N; i++) {
    ADD();
    inlined();
    called();
  }
}

int main(void) { work(); }
