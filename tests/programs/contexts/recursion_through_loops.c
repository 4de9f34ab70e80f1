// The total of a loop or an inlined function takes in all levels of a recursion that it begins.
//
// build: {gcc|clang} -O1 -fno-unroll-loops
// oracle: yes
// expect walk: calls=NODES self_flop=NODES total_flop=NODES
// expect loop in walk: self_flop=0 total_flop=NODES-1
// expect descend: calls=DEPTH total_flop=DEPTH
// expect step: total_flop=DEPTH-1
// expect split: calls=LEAVES*2-1 total_flop=LEAVES*2-1
// expect second_half: total_flop=LEAVES*2-1-DEPTH
// expect comb: calls=DEPTH+TEETH*DEPTH total_flop=DEPTH+TEETH*DEPTH
// expect loop in comb: total_flop=TEETH*DEPTH
#include "test.h"

#define DEPTH 7
#define NODES 1093  // 1 + 3 + ... + 3^6
#define LEAVES 64   // 2^6
#define TEETH 4

static volatile int children = 3, teeth = TEETH;

KEEP void walk(int levels) {
  ADD();
  for (int i = 0; levels > 1 && i < children; i++) walk(levels - 1);
}

void descend(int levels);

__attribute__((always_inline)) static inline void step(int levels) { descend(levels - 1); }

KEEP void descend(int levels) {
  if (levels > 1) step(levels);
  ADD();
}

void split(int levels);

__attribute__((always_inline)) static inline void second_half(int levels) { split(levels - 1); }

// All calls lie beneath second_half but those down the first side.
KEEP void split(int levels) {
  if (levels > 1) {
    split(levels - 1);
    second_half(levels);
  }
  ADD();
}

// The loop is first reached far down, and what it calls lies outside all loops again.
KEEP void comb(int levels, int has_teeth) {
  if (levels > 1) comb(levels - 1, has_teeth);
  for (int i = 0; has_teeth && levels == 1 && i < teeth; i++) comb(DEPTH, 0);
  ADD();
}

int main(void) {
  walk(DEPTH);
  descend(DEPTH);
  split(DEPTH);
  comb(DEPTH, 1);
}
