// Every signal is the program's to query, handle, block and ignore, whichever the engine may use.
#include "signals.h"

static volatile int handled[NSIG];

static void count(int number, siginfo_t* info, void* context) { handled[number]++; }

static int is_available(int number) {
  return number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN);
}

int main(void) {
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action;
    if (!is_available(number)) continue;
    CHECK(sigaction(number, NULL, &action) == 0);
    printf("%d: %p, flags %x, blocked %d\n", number, action.sa_handler, action.sa_flags,
           is_blocked(number));
    handle(number, count, SA_RESTART);
    CHECK(sigaction(number, NULL, &action) == 0 && action.sa_sigaction == count);
    printf("then flags %x\n", action.sa_flags);
  }
  BURN_MS(20);

  for (int number = 1; number <= SIGRTMAX; number++) {
    if (!is_available(number)) continue;
    mask(SIG_BLOCK, number);
    raise(number);
    CHECK(handled[number] == 0);
    mask(SIG_UNBLOCK, number);
    CHECK(handled[number] == 1);
    signal(number, SIG_IGN);
    raise(number);
    CHECK(handled[number] == 1);
  }
  CHECK(signal(SIGKILL, SIG_IGN) == SIG_ERR && errno == EINVAL);
}
