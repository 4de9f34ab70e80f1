// One thread computes, while three helpers are blocked until the process exits.
#include <pthread.h>

#include "test.h"

static void* help(void* unused) {
  pause();
  return unused;
}

int main(void) {
  pthread_t helper;
  for (int i = 0; i < 3; i++) pthread_create(&helper, 0, help, 0);
  BURN_MS(150);
}
