// A program that blocks every signal and waits for any gets its own signals, and no others.
#include "signals.h"

int main(void) {
  sigset_t all, pending;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
  BURN_MS(20);
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
  CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 10000000}) == -1 && errno == EAGAIN);

  for (int number = 1; number <= SIGRTMAX; number++) {
    if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number)) continue;
    siginfo_t info;
    CHECK(kill(getpid(), number) == 0);
    CHECK(sigwaitinfo(&all, &info) == number && info.si_pid == getpid());
  }
}
