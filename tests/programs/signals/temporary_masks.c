// sigsuspend, ppoll, pselect and epoll_pwait let a signal in under their own mask, then restore
// the old one.
//
// expect on_signal: calls=4
#include "signals.h"

#include <poll.h>
#include <sys/epoll.h>

static volatile int handled;

static void on_signal(int number, siginfo_t* info, void* context) {
  CHECK(is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
  CHECK(sigismember(&((ucontext_t*)context)->uc_sigmask, SIGHUP));
  handled++;
}

static void check_interrupted(int result) {
  CHECK(result == -1 && errno == EINTR && handled == 1);
  CHECK(is_blocked(SIGUSR1) && is_blocked(SIGHUP) && !is_blocked(SIGUSR2));
  handled = 0;
  raise(SIGUSR1);
}

int main(void) {
  handle(SIGUSR1, on_signal, SA_RESTART);
  mask(SIG_BLOCK, SIGUSR1);
  mask(SIG_BLOCK, SIGHUP);
  raise(SIGUSR1);

  const sigset_t during = set_of(SIGUSR2);
  struct epoll_event event;
  check_interrupted(sigsuspend(&during));
  check_interrupted(ppoll(NULL, 0, NULL, &during));
  check_interrupted(pselect(0, NULL, NULL, NULL, NULL, &during));
  check_interrupted(epoll_pwait(epoll_create1(0), &event, 1, -1, &during));
}
