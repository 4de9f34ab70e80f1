// Thread 0 takes a lock far too often for it to be followed, and waits for thread 1 there. Thread 2
// holds another lock all the while. The program prints how long the one long wait was, and for how
// long thread 0 had no core before it.
#include <omp.h>

#include "planted.h"

static volatile int sink;
static atomic_int is_over;

#ifdef WRAPPED
static omp_lock_t lock;
KEEP void take(void) { omp_set_lock(&lock), ++sink; }
KEEP void release(void) { omp_unset_lock(&lock), ++sink; }
#define LOCKED(statement) take(), statement, release()
#else
#define LOCKED(statement) _Pragma("omp critical(shared)") statement
#endif

#define COUNT_TO(steps) \
  for (volatile int step = 0; step < (steps); ++step) continue

KEEP void prepare(void) { COUNT_TO(12000); }
// The sleeps make thread 0 wait even if the two threads share one core.
KEEP void update(void) {
  static int calls;
  COUNT_TO(4000);
  if (++calls % 500 == 0) SLEEP(0.002);
}
KEEP void flush(atomic_int* is_held) { *is_held = 1, SLEEP(0.5); }

KEEP void hold_another_lock(void) {
#pragma omp critical(other)
  while (!is_over) SLEEP(0.001);
}

// The first calls are made alone, so that they are frequent on a busy machine too.
KEEP void one_long_hold(int thread) {
  static atomic_int calls, is_held, is_done;
  if (thread == 1) {
    while (calls < 100000) SLEEP(0.001);
    LOCKED(flush(&is_held));
    is_done = 1;
    return;
  }
  const double start = now(), cpu_start = cpu_time();
  double waited = 0, off_core = 0;
  for (; !is_done; ++calls) {
    const double begin = now();
    if (waited == 0) off_core = begin - start - (cpu_time() - cpu_start);
    LOCKED(++sink);
    if (is_held) waited += now() - begin;
  }
  printf("%f %f\n", waited, off_core);
}

// Thread 1 spends most of its time outside the lock.
KEEP void many_short_holds(int thread) {
  static atomic_int calls;
  for (; thread == 0 && !is_over; ++calls) LOCKED(++sink);
  if (thread == 0) return;
  while (calls < 100000) SLEEP(0.001);
  for (const double until = cpu_time() + 0.3; cpu_time() < until;) {
    prepare();
    LOCKED(update());
  }
  is_over = 1;
}

int main(void) {
#ifdef WRAPPED
  omp_init_lock(&lock);
#endif
#pragma omp parallel num_threads(3)
  {
    const int thread = omp_get_thread_num();
    if (thread == 2) hold_another_lock();
    if (thread != 2) one_long_hold(thread);
    if (thread != 2) many_short_holds(thread);
  }
}
