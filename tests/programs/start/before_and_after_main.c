// Resolvers, constructors, exit handlers and destructors are counted too.
//
// build: gcc -O2 {-pie|-static}
// oracle: yes
// expect resolve: self_flop=1
// expect construct: self_flop=10
// expect main > chosen: self_flop=100
// expect at_exit: self_flop=1000
// expect destruct: self_flop=10000
#include "test.h"

KEEP static void chosen(void) { ADDS(100); }

static void (*resolve(void))(void) {
  ADD();
  return chosen;
}

void dispatched(void) __attribute__((ifunc("resolve")));

__attribute__((constructor)) static void construct(void) { ADDS(10); }
static void at_exit(void) { ADDS(1000); }
__attribute__((destructor)) static void destruct(void) { ADDS(10000); }

int main(void) {
  atexit(at_exit);
  dispatched();
}
