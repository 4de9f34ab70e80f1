// GCC's nested functions, like Fortran's contained ones, are called through code on the stack.
//
// build: gcc -O1 -Wl,-z,execstack
// expect summary: flop=3*N
#include "test.h"

#define N 100

KEEP void call(void (*function)(void)) { function(); }

KEEP void once(long* sum) {
  void nested(void) {
    ADDS(1);
    *sum += 1;
  }
  call(nested);
}

KEEP void twice(long* sum) {
  void nested(void) {
    ADDS(2);
    *sum += 2;
  }
  call(nested);
}

int main(void) {
  long sum = 0;
  for (int i = 0; i < N; i++) {
    once(&sum);
    twice(&sum);
  }
  CHECK(sum == 3 * N);
}
