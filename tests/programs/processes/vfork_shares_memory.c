// A vfork child writes its parent's memory, but has signal handlers of its own.
//
// expect in_child: calls=N self_flop=10*N
// expect on_signal: calls=N
#include "signals.h"

#define N 10

static volatile int written, handled;

static void on_signal(int number, siginfo_t* info, void* context) { handled++; }

KEEP void in_child(void) {
  ADDS(10);
  written++;
  signal(SIGUSR1, SIG_DFL);
  mask(SIG_BLOCK, SIGUSR1);
}

int main(void) {
  handle(SIGUSR1, on_signal, 0);
  for (volatile int i = 1; i <= N; i++) {
    const pid_t child = vfork();
    if (child == 0) {
      in_child();
      _exit(0);
    }
    CHECK(written == i && status_of(child) == 0);
    raise(SIGUSR1);
    CHECK(handled == i);
  }
}
