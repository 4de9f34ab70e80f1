// A child can be stopped and continued, and its parent hears of both.
//
// expect in_child: self_flop=2*N
#include "signals.h"

#define N 10000

KEEP void in_child(int go) {
  char byte;
  ADDS(N);
  raise(SIGSTOP);
  CHECK(read(go, &byte, 1) == 1);
  ADDS(N);
}

int main(void) {
  int ends[2], status;
  CHECK(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    in_child(ends[0]);
    return 0;
  }
  CHECK(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
  CHECK(kill(child, SIGCONT) == 0);
  CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
  CHECK(write(ends[1], "x", 1) == 1 && status_of(child) == 0);
}
