// The clocks of the vDSO agree with the kernel's, and their code is counted.
//
// build: gcc -O2 {-pie|-static}
// expect module [vdso]: self_instructions=N..
#include "test.h"

#define N 3000

int main(void) {
  for (int i = 0; i < N; i++) {
    struct timespec before, after;
    CHECK(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &before) == 0);
    CHECK(clock_gettime(CLOCK_MONOTONIC, &after) == 0);
    CHECK((after.tv_sec - before.tv_sec) * 1000000000L + after.tv_nsec - before.tv_nsec >= 0);
  }
}
