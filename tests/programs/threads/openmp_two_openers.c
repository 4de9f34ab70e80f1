// Two threads have the same region open at once, and its body takes no argument that differs.
//
// build: gcc -O2 -fopenmp {-pie|-l:libomp.so.5}
// build: clang -O2 -fopenmp
// env: OMP_WAIT_POLICY=passive
// expect first: total_flop=ROUNDS*THREADS*N..ROUNDS*THREADS*N+FEW
// expect second: total_flop=ROUNDS*THREADS*N..ROUNDS*THREADS*N+FEW
#include "test.h"

#define THREADS 3
#define ROUNDS 50
#define N 1000
#define FEW 10  // libomp does a little arithmetic of its own

static pthread_barrier_t everybody;

KEEP void region(void) {
#pragma omp parallel num_threads(THREADS)
  {
    pthread_barrier_wait(&everybody);
    ADDS(N);
  }
}

KEEP void* first(void* unused) {
  for (int i = 0; i < ROUNDS; i++) region();
  return NULL;
}

KEEP void second(void) {
  for (int i = 0; i < ROUNDS; i++) region();
}

int main(void) {
  pthread_barrier_init(&everybody, NULL, 2 * THREADS);
  const pthread_t other = start_thread(first, NULL);
  second();
  join(other);
}
