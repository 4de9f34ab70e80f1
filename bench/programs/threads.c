// `threads REPEATS THREADS`: every thread does the same work, however many there are.
#include <math.h>
#include <pthread.h>

#include "workload.h"

enum { most_threads = 1024 };

static long repeats;

KERNEL static double integrate(int steps) {
  double sum = 0;
  for (int i = 0; i < steps; ++i) sum += sin((double)i / steps);
  return sum / steps;
}

static void* work(void* result) {
  double sum = 0;
  for (long i = 0; i < repeats; ++i) sum += integrate(10000);
  *(double*)result = sum;
  return NULL;
}

int main(int argc, char** argv) {
  static pthread_t threads[most_threads];
  static double results[most_threads];
  repeats = repeats_from(argc, argv);
  const int count = argc > 2 ? atoi(argv[2]) : 0;
  if (count < 1 || count > most_threads) return 2;
  for (int i = 0; i < count; ++i) {
    if (pthread_create(&threads[i], NULL, work, &results[i]) != 0) return 1;
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  print_result(sum_of(results, count));
}
