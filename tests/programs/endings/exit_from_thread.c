// _exit from a thread, with no exit handlers, is a complete ending.
//
// exit: 255
// expect leave: self_flop=N
// expect main: self_flop=N
#include "test.h"

#define N 10000

KEEP void* leave(void* unused) {
  ADDS(N);
  _exit(255);
}

int main(void) {
  ADDS(N);
  join(start_thread(leave, NULL));
}
