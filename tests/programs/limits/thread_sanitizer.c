// More threads at once than fit where ThreadSanitizer allows mappings.
//
// driver: test_restrictions.py
#include "test.h"

#define N 10000
#define THREADS 40

static pthread_barrier_t all_started;

KEEP void* work(void* unused) {
  pthread_barrier_wait(&all_started);
  ADDS(N);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(work, NULL);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  puts("done");
}
