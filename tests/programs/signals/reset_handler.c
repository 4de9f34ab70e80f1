// SA_RESETHAND handles one signal. The next one ends the program.
//
// exit: 138
// complete: no
// expect once: calls=1 self_flop=1
#include "signals.h"

static void once(int number, siginfo_t* info, void* context) { ADD(); }

int main(void) {
  handle(SIGUSR1, once, SA_RESETHAND);
  raise(SIGUSR1);
  struct sigaction now;
  CHECK(sigaction(SIGUSR1, NULL, &now) == 0 && now.sa_handler == SIG_DFL);
  raise(SIGUSR1);
}
