// Tasks of one construct lie beneath whichever caller made each, and not beneath the last.
//
// build: gcc -O2 -fopenmp {-pie|-static|-l:libomp.so.5}
// build: clang -O2 -fopenmp
// env: OMP_WAIT_POLICY=passive
// expect heavy: total_flop=2*TASKS*HEAVY
// expect light: total_flop=2*TASKS*LIGHT
// expect heavy > split > ... > kernel: calls=TASKS self_flop=TASKS*HEAVY
// expect tree: total_flop=2**DEPTH*LIGHT
#include "test.h"

#define TASKS 8
#define HEAVY 100000
#define LIGHT 100
#define DEPTH 8

KEEP void kernel(long count) { ADDS(count); }

KEEP void submit(long count) {
#pragma omp task firstprivate(count)
  kernel(count);
}

KEEP void split(long count) {
#pragma omp taskloop nogroup grainsize(1) firstprivate(count)
  for (int i = 0; i < TASKS; i++) kernel(count);
}

KEEP void heavy(void) {
  for (int i = 0; i < TASKS; i++) submit(HEAVY);
  split(HEAVY);
}

KEEP void light(void) {
  for (int i = 0; i < TASKS; i++) submit(LIGHT);
  split(LIGHT);
}

KEEP void tree(int depth) {
  if (depth == 0) return kernel(LIGHT);
#pragma omp task
  tree(depth - 1);
#pragma omp task
  tree(depth - 1);
}

int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    heavy();
    light();
    tree(DEPTH);
  }
}
