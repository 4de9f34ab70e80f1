// A program's own CPU timers work beside the engine's sampling.
#include "signals.h"

static volatile int ticks[NSIG];

static void on_tick(int number, siginfo_t* info, void* context) {
  if (number == SIGRTMAX) CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == 42);
  ticks[number]++;
}

int main(void) {
  struct itimerval initial;
  CHECK(getitimer(ITIMER_PROF, &initial) == 0 && initial.it_interval.tv_usec == 0);
  handle(SIGPROF, on_tick, 0);
  handle(SIGVTALRM, on_tick, 0);
  handle(SIGRTMAX, on_tick, 0);

  timer_t timer;
  struct sigevent event = {.sigev_signo = SIGRTMAX, .sigev_value = {42}};
  CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 2000000}}, NULL) == 0);
  tick_every(ITIMER_PROF, 2000);
  tick_every(ITIMER_VIRTUAL, 2000);
  while (ticks[SIGPROF] < 5 || ticks[SIGVTALRM] < 5 || ticks[SIGRTMAX] < 5) ADDS(1000);
}
