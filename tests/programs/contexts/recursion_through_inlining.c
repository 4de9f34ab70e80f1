// The total of an inlined function takes in all deeper levels of a recursion that goes through it,
// in mutual recursion and from many call sites.
//
// build: {gcc|clang} -O1 -foptimize-sibling-calls {-gdwarf-5|-gdwarf-4}
// expect ping: calls=TURNS total_flop=2*TURNS
// expect to_pong: total_flop=2*TURNS-1
// expect to_ping: total_flop=2*TURNS-2
// expect jump_out: total_flop=2*TURNS-1
// expect jump_back: total_flop=2*TURNS-2
// expect fan: calls=NODES total_flop=NODES
// expect first: total_flop=NODES-WITHOUT_ONE
// expect third: total_flop=NODES-WITHOUT_ONE
// expect sixth: total_flop=NODES-WITHOUT_ONE
// expect plain: calls=NODES contexts=1
#include "test.h"

#define INLINE __attribute__((always_inline)) static inline
#define TURNS 10
#define DEPTH 7
#define NODES 55987        // 1 + 6 + ... + 6^6
#define WITHOUT_ONE 19531  // the nodes whose path avoids one of the branches: 1 + 5 + ... + 5^6

void ping(int levels);
void pong(int levels);
INLINE void to_ping(int levels) { ping(levels - 1); }
INLINE void to_pong(int levels) { pong(levels - 1); }

KEEP void ping(int levels) {
  if (levels > 1) to_pong(levels);
  ADD();
}

KEEP void pong(int levels) {
  if (levels > 1) to_ping(levels);
  ADD();
}

void out(int levels);
void back(int levels);
INLINE void jump_out(int levels) { out(levels - 1); }
INLINE void jump_back(int levels) { back(levels - 1); }

// The same by tail calls.
KEEP void back(int levels) {
  ADD();
  if (levels > 1) jump_out(levels);
}

KEEP void out(int levels) {
  ADD();
  if (levels > 1) jump_back(levels);
}

void fan(int levels);
INLINE void first(int levels) { fan(levels - 1); }
INLINE void second(int levels) { fan(levels - 1); }
INLINE void third(int levels) { fan(levels - 1); }
INLINE void fourth(int levels) { fan(levels - 1); }
INLINE void fifth(int levels) { fan(levels - 1); }
INLINE void sixth(int levels) { fan(levels - 1); }

KEEP void fan(int levels) {
  if (levels > 1) {
    first(levels);
    second(levels);
    third(levels);
    fourth(levels);
    fifth(levels);
    sixth(levels);
  }
  ADD();
}

// Calls that lie in no inlined function need no further contexts.
KEEP void plain(int levels) {
  if (levels > 1) {
    plain(levels - 1);
    plain(levels - 1);
    plain(levels - 1);
    plain(levels - 1);
    plain(levels - 1);
    plain(levels - 1);
  }
  ADD();
}

int main(void) {
  ping(2 * TURNS);
  back(2 * TURNS);
  fan(DEPTH);
  plain(DEPTH);
}
