// What ran before a fork counts once; the child and the grandchild add theirs on the same paths.
//
// build: gcc -O2 {-pie|-static}
// expect before: calls=1 self_flop=N
// expect main > after: calls=3 self_flop=3*N
// expect main: calls=1
// expect summary: flop=4*N
#include "test.h"

#define N 10000

KEEP void before(void) { ADDS(N); }
KEEP void after(void) { ADDS(N); }

int main(void) {
  before();
  int generation = 0;
  pid_t child = 0;
  while (generation < 2 && (child = fork()) == 0) generation++;
  after();
  if (child) CHECK(status_of(child) == generation + 1);
  return generation;
}
