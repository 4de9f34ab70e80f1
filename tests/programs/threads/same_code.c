// Threads that run the same hot code at the same time lose no count, and keep their own variables.
//
// build: gcc -O2 {-pie|-static|-static-pie}
// expect worker > step: calls=THREADS*N self_flop=3*THREADS*N
// expect loop in step: calls=THREADS*N iterations=3*THREADS*N
// expect worker: calls=THREADS
#include "test.h"

#define THREADS 4
#define N 300000

static pthread_barrier_t all_started;
static __thread long own;
static _Atomic long shared;

KEEP void step(void) {
  ADDS(3);
  own++;
  shared++;
}

KEEP void* worker(void* unused) {
  pthread_barrier_wait(&all_started);
  for (int i = 0; i < N; i++) step();
  return (void*)own;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(worker, NULL);
  for (int i = 0; i < THREADS; i++) CHECK(join(threads[i]) == (void*)N);
  CHECK(shared == THREADS * N && own == 0);
}
