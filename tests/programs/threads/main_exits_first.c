// The process lives on after its main thread has left.
//
// expect survivor: self_flop=N
#include "test.h"

#define N 10000

KEEP void* survivor(void* main_thread) {
  join((pthread_t)main_thread);
  ADDS(N);
  puts("still here");
  return NULL;
}

int main(void) {
  start_thread(survivor, (void*)pthread_self());
  pthread_exit(NULL);
}
