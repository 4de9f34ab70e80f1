// Sampling never interrupts a call that waits, even one that the kernel would not restart.
#include "test.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>

static volatile int done;

static void* compute(void* unused) {
  while (!done) ADDS(1000);
  return NULL;
}

int main(void) {
  const pthread_t busy = start_thread(compute, NULL);
  const int events = epoll_create1(0);
  sem_t never;
  sem_init(&never, 0, 0);
  for (int i = 0; i < 10; i++) {
    BURN_MS(1);
    struct epoll_event event;
    struct timespec soon;
    CHECK(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
    CHECK(poll(NULL, 0, 1) == 0);
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 1000}) == 0);
    CHECK(epoll_wait(events, &event, 1, 1) == 0);
    clock_gettime(CLOCK_REALTIME, &soon);
    if (soon.tv_nsec < 999000000) soon.tv_nsec += 1000000;
    CHECK(sem_timedwait(&never, &soon) == -1 && errno == ETIMEDOUT);
  }
  done = 1;
  join(busy);
}
