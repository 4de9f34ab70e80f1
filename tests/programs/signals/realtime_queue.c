// Queued real-time signals all arrive, in order and with their values; standard ones merge.
//
// expect on_realtime: calls=2*N
// expect on_standard: calls=1
#include "signals.h"

#define N 100

static int next[NSIG];

static void on_realtime(int number, siginfo_t* info, void* context) {
  CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == next[number]++);
}

static void on_standard(int number, siginfo_t* info, void* context) { next[number]++; }

int main(void) {
  sigset_t all, before;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0);
  handle(SIGRTMIN, on_realtime, 0);
  handle(SIGRTMAX, on_realtime, 0);
  handle(SIGUSR1, on_standard, 0);
  for (int i = 0; i < N; i++) {
    CHECK(sigqueue(getpid(), SIGRTMAX, (union sigval){i}) == 0);
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){i}) == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0);
  }
  CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0);
  CHECK(next[SIGRTMIN] == N && next[SIGRTMAX] == N && next[SIGUSR1] == 1);
}
