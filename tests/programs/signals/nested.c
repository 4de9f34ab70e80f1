// Handlers nest as SA_NODEFER and sa_mask say, and one may change the mask that it returns to.
//
// expect again: calls=2*DEPTH self_flop=2*DEPTH
// expect main: self_flop=1
#include "signals.h"

#define DEPTH 10

static volatile int left, depth, deepest, others;

static void again(int number, siginfo_t* info, void* context) {
  if (++depth > deepest) deepest = depth;
  if (--left) raise(number);
  ADD();
  depth--;
}

static int depth_with(int flags) {
  handle(SIGUSR1, again, flags);
  left = DEPTH;
  deepest = 0;
  raise(SIGUSR1);
  CHECK(left == 0);
  return deepest;
}

static void other(int number, siginfo_t* info, void* context) { others++; }

static void holds_back_other(int number, siginfo_t* info, void* context) {
  raise(SIGUSR2);
  CHECK(others == 0);
  sigaddset(&((ucontext_t*)context)->uc_sigmask, SIGHUP);
}

int main(void) {
  CHECK(depth_with(SA_NODEFER) == DEPTH);
  CHECK(depth_with(0) == 1);

  handle(SIGUSR2, other, 0);
  const struct sigaction action = {
      .sa_sigaction = holds_back_other, .sa_mask = set_of(SIGUSR2), .sa_flags = SA_SIGINFO};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  CHECK(others == 1 && is_blocked(SIGHUP) && !is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));
  ADD();
}
