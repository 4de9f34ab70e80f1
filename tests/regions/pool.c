// A home-made pool, which Eaves cannot follow. It is started in one function, and works for others.
#include "test.h"

#include <semaphore.h>

#include "eaves.h"

#define N 50000000

static sem_t submitted, done;
static long job;

static void* worker(void* unused) {
  for (;;) {
    sem_wait(&submitted);
    ADDS(job);
    sem_post(&done);
  }
}

static void run_on_pool(long count) {
  job = count;
  sem_post(&submitted);
  sem_wait(&done);
}

KEEP void start_pool(void) { start_thread(worker, NULL); }
KEEP void small(void) { run_on_pool(N); }
KEEP void large(void) { run_on_pool(3L * N); }

int main(void) {
  sem_init(&submitted, 0, 0);
  sem_init(&done, 0, 0);
  start_pool();
  for (int i = 0; i < 2; i++) {
    small();
    eaves_begin("solve");
    large();
    eaves_end("solve");
  }
}
