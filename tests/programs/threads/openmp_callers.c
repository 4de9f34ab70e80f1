// Two callers share one OpenMP region, 1:3. The workers' FLOPs lie under the callers.
//
// build: gcc -O2 -fopenmp {-pie|-static|-l:libomp.so.5}
// build: clang -O2 -fopenmp
// env: OMP_WAIT_POLICY=passive
// expect main > light > region > ... > kernel: calls=ROUNDS*THREADS self_flop=ROUNDS*THREADS*N
// expect main > heavy > region > ... > kernel: calls=ROUNDS*THREADS self_flop=3*ROUNDS*THREADS*N
// expect kernel: self_flop=4*ROUNDS*THREADS*N
#include "test.h"

#define THREADS 3
#define ROUNDS 5
#define N 10000

KEEP void kernel(long count) { ADDS(count); }

KEEP void region(long count) {
#pragma omp parallel num_threads(THREADS)
  kernel(count);
}

KEEP void light(void) { region(N); }
KEEP void heavy(void) { region(3 * N); }

int main(void) {
  for (int i = 0; i < ROUNDS; i++) {
    light();
    heavy();
  }
}
