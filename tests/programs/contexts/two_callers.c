// A function under two callers has two contexts, and one flat row with their sum.
//
// build: {gcc|clang} {-O2|-O0}
// expect main > a > f: calls=1 self_flop=1000
// expect main > b > f: calls=1 self_flop=1000000
// expect f: contexts=2 calls=2 self_flop=1001000 total_flop=1001000
// expect loop in f: contexts=2 calls=2 iterations=1001000
// expect a: self_flop=0 total_flop=1000
// expect main: self_flop=0 total_flop=1001000
#include "test.h"

KEEP void f(long count) { ADDS(count); }
KEEP void a(void) { f(1000); }
KEEP void b(void) { f(1000000); }

int main(void) {
  a();
  b();
}
