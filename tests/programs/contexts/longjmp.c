// After a longjmp, work is booked to the function that called setjmp.
//
// build: gcc -O2 {-pie|-static|-D_FORTIFY_SOURCE=2}
// expect main > attempt: calls=N self_flop=N
// expect main > attempt > outer > inner: calls=N self_flop=N
// expect outer: self_flop=0
// expect main > attempt > recover: calls=N self_flop=2*N
// expect recover: contexts=1
#include "test.h"

#define N 3000

static jmp_buf landing;

KEEP void inner(void) {
  ADD();
  longjmp(landing, 1);
}

KEEP void outer(void) {
  inner();
  ADD();
}

KEEP void recover(void) { ADDS(2); }

KEEP void attempt(void) {
  if (setjmp(landing) == 0) outer();
  ADD();
  recover();
}

int main(void) {
  for (int i = 0; i < N; i++) attempt();
}
