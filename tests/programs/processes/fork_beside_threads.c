// A fork while other threads start and translate code leaves the child no lock held.
//
// expect in_child: calls=N self_flop=100*N
#include "test.h"

#define N 10

static volatile int done;

static void* format_numbers(void* unused) {
  char text[64];
  for (int i = 0; i < 100; i++) snprintf(text, sizeof text, "%d %x %s", i, i, "text");
  return NULL;
}

static void* keep_busy(void* unused) {
  while (!done) join(start_thread(format_numbers, NULL));
  return NULL;
}

KEEP void* in_child(void* unused) {
  ADDS(100);
  return NULL;
}

static void* fork_often(void* unused) {
  for (int i = 0; i < N; i++) {
    const pid_t child = fork();
    if (child == 0) _exit(join(start_thread(in_child, NULL)) != NULL);
    CHECK(status_of(child) == 0);
  }
  return NULL;
}

int main(void) {
  const pthread_t busy = start_thread(keep_busy, NULL);
  join(start_thread(fork_often, NULL));
  done = 1;
  join(busy);
}
