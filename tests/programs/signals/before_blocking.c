// A signal that comes just before a blocking call is handled before the call blocks: here only
// the handler can end the read, and its timer fires once.
//
// expect wake: calls=N
#include "signals.h"

#define N 2000

static int ends[2];

static void wake(int number, siginfo_t* info, void* context) { CHECK(write(ends[1], "x", 1) == 1); }

int main(void) {
  CHECK(pipe(ends) == 0);
  handle(SIGALRM, wake, SA_RESTART);
  for (int i = 0; i < N; i++) {
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1 + i % 20}}, NULL) == 0);
    ADDS(1 + i * 7 % 5000);
    char byte;
    CHECK(read(ends[0], &byte, 1) == 1);
  }
}
