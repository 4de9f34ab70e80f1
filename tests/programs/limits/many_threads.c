// Hundreds of threads at once on the smallest stacks, and thousands one after another.
//
// expect work: calls=WAVES*THREADS self_flop=10*WAVES*THREADS
#include "test.h"

#include <limits.h>

#define THREADS 300
#define WAVES 7

static pthread_barrier_t all_started;

KEEP void* work(void* unused) {
  pthread_barrier_wait(&all_started);
  ADDS(10);
  return NULL;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (int wave = 0; wave < WAVES; wave++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      CHECK(pthread_create(&threads[i], &attributes, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
  }
}
