// A blocked read goes on after a handler with SA_RESTART, and fails with EINTR without it. A sleep
// is never restarted.
#include "signals.h"

static int ends[2];
static volatile int ticks;

static void write_on_fifth_tick(int number, siginfo_t* info, void* context) {
  if (++ticks == 5) CHECK(write(ends[1], "x", 1) == 1);
}

int main(void) {
  char byte;
  CHECK(pipe(ends) == 0);
  handle(SIGALRM, write_on_fifth_tick, SA_RESTART);
  tick_every(ITIMER_REAL, 2000);
  CHECK(read(ends[0], &byte, 1) == 1 && byte == 'x');

  struct timespec left = {0};
  CHECK(nanosleep(&(struct timespec){1000}, &left) == -1 && errno == EINTR && left.tv_sec > 500);

  handle(SIGALRM, write_on_fifth_tick, 0);
  CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  tick_every(ITIMER_REAL, 0);
}
