// pthread_cancel ends a thread that is blocked and one that spins, and their clean-up runs.
//
// build: gcc -O2 {-pie|-fexceptions|-static}
// expect clean_up: calls=2 self_flop=2*N
// expect summary: flop=4*N
#include "test.h"

#define N 1000

static _Atomic long spins;

KEEP void clean_up(void* unused) { ADDS(N); }

KEEP void spin(void) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) spins++;
}

static void* victim(void* spinning) {
  ADDS(N);
  pthread_cleanup_push(clean_up, NULL);
  if (spinning) spin();
  for (;;) pause();
  pthread_cleanup_pop(0);
}

int main(void) {
  pthread_t blocked = start_thread(victim, NULL), spinning = start_thread(victim, "yes");
  while (spins < 100000) usleep(1000);
  CHECK(pthread_cancel(blocked) == 0 && join(blocked) == PTHREAD_CANCELED);
  CHECK(pthread_cancel(spinning) == 0 && join(spinning) == PTHREAD_CANCELED);
}
