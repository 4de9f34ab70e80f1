// Every way to open a region puts its work under the function that opened it.
//
// build: {gcc|clang} -O2 -fopenmp
// build: gcc -O2 -fopenmp -static
// env: OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2 OMP_MAX_ACTIVE_LEVELS=2
// expect main > dynamic_loop > ... > kernel: calls=100
// expect main > guided_loop > ... > kernel: calls=100
// expect main > sections > ... > kernel: calls=2
// expect main > tasks > ... > kernel: calls=100
// expect main > nested > ... > inner > ... > kernel: calls=4
// expect kernel: self_flop=306*N
#include "test.h"

#define N 20000

KEEP void kernel(void) { ADDS(N); }

KEEP void dynamic_loop(void) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 100; i++) kernel();
}

KEEP void guided_loop(void) {
#pragma omp parallel for schedule(guided)
  for (int i = 0; i < 100; i++) kernel();
}

KEEP void sections(void) {
#pragma omp parallel sections
  {
#pragma omp section
    kernel();
#pragma omp section
    kernel();
  }
}

KEEP void tasks(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 100; i++) {
#pragma omp task
    kernel();
  }
}

KEEP void inner(void) {
#pragma omp parallel
  kernel();
}

KEEP void nested(void) {
#pragma omp parallel
  inner();
}

int main(void) {
  dynamic_loop();
  guided_loop();
  sections();
  tasks();
  nested();
}
