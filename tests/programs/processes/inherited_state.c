// Blocked, ignored and pending signals and open descriptors pass an exec; handlers do not.
#include "signals.h"

static void handler(int number, siginfo_t* info, void* context) {}

static void print_state(void) {
  sigset_t pending;
  CHECK(sigpending(&pending) == 0);
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    printf("%d: %p, blocked %d, pending %d\n", number, action.sa_handler, is_blocked(number),
           sigismember(&pending, number));
  }
  for (int descriptor = 0; descriptor < 10; descriptor++) printf("%d ", fcntl(descriptor, F_GETFD));
}

int main(int argc, char** argv) {
  if (argc > 1) {
    BURN_MS(10);
    print_state();
    return 0;
  }
  for (int number = 1; number <= SIGRTMAX; number++)
    if (number <= SIGSYS || number >= SIGRTMIN) mask(SIG_BLOCK, number);
  mask(SIG_UNBLOCK, SIGINT);
  signal(SIGHUP, SIG_IGN);
  signal(SIGSEGV, SIG_IGN);
  signal(SIGPROF, SIG_IGN);
  signal(SIGRTMAX, SIG_IGN);
  handle(SIGUSR1, handler, 0);
  raise(SIGUSR1);
  open("/dev/null", O_RDONLY | O_CLOEXEC);
  open("/dev/null", O_RDONLY);
  BURN_MS(10);
  execl(argv[0], argv[0], "again", NULL);
  return 1;
}
