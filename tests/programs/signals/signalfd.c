// A signalfd for every signal reads the program's own signals, and no others.
#include "signals.h"

#include <sys/signalfd.h>

int main(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  struct signalfd_siginfo info;
  for (long end = cpu_ns() + 30000000; cpu_ns() < end;)
    CHECK(read(signals, &info, sizeof info) == -1 && errno == EAGAIN);

  for (int number = 1; number <= SIGRTMAX; number++) {
    if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number)) continue;
    CHECK(raise(number) == 0);
    CHECK(read(signals, &info, sizeof info) == sizeof info && info.ssi_signo == number);
  }
}
