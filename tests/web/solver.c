// Something for every tab: a function with two contexts, recursion, a library call, two threads and
// three kinds of stride. With -DREVISED, `sweep` has less to do and `helper` another name.
// Markup must stay text: </script><img src=x onerror="document.title='broken'"><!--
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "test.h"

#ifdef REVISED
#define helper assistant
enum { sweeps = 1000 };
#else
enum { sweeps = 4000 };
#endif
enum { size = 1 << 15, stride = 8 };

double field[size];
int shuffled[size];

KEEP double sweep(long count) {
  double sum = 0;  // <b>secret</b></script>
  for (long i = 0; i < count * size; ++i) sum += field[i % size];
  return sum;
}

KEEP double strided(void) {
  double sum = 0;
  for (int i = 0; i < size; i += stride) sum += field[i];
  return sum;
}

KEEP double scattered(void) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += field[shuffled[i]];
  return sum;
}

KEEP double descend(int depth) { return depth == 0 ? cos(field[0]) : 1 + descend(depth - 1); }
KEEP double helper(void) { return descend(3); }
KEEP double rare(void) { return 1 + sweep(sweeps / 4); }
KEEP double often(void) { return 1 + sweep(sweeps * 3 / 4); }

KEEP void* worker(void* sum) {
  for (int i = 0; i < 1000; ++i) *(double*)sum += strided() + scattered();
  return NULL;
}

int main(void) {
  for (int i = 0; i < size; ++i) shuffled[i] = rand() % size;
  double sum = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, worker, &sum);
  pthread_join(thread, NULL);
  return sum + rare() + often() + helper() < 0;
}
