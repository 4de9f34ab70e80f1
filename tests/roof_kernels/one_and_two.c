// Two loops on registers alone: `alone` runs on one thread, and `together` on two at once.
#include <pthread.h>

enum { steps = 200000000 };

static pthread_barrier_t start;

__attribute__((noipa)) static double alone(double x) {
  for (long i = 0; i < steps; ++i) x += 0.5;
  return x;
}

__attribute__((noipa)) static double together(double x) {
  for (long i = 0; i < steps; ++i) x += 0.25;
  return x;
}

static void* work(void* unused) {
  pthread_barrier_wait(&start);
  together(0);
  return unused;
}

int main(void) {
  alone(0);
  pthread_t other;
  pthread_barrier_init(&start, NULL, 2);
  pthread_create(&other, NULL, work, NULL);
  work(NULL);
  return pthread_join(other, NULL);
}
