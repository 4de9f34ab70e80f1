// When the process exits, what a thread has done in a loop that it never left is not lost.
//
// expect spin: self_flop=seen..
#include "test.h"

static volatile long progress;

KEEP void* spin(void* unused) {
  for (long i = 1;; i++) {
    ADD();
    progress = i;
  }
}

int main(void) {
  start_thread(spin, NULL);
  while (progress < 1000000) usleep(1000);
  const long seen = progress - 1;
  REPORT(seen);
}
