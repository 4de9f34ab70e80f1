// Two threads count in neighbouring words. The twin gives each counter a cache line of its own.
//
// false-sharing slow: gcc -O3 -march=haswell -fopenmp -DALIGNMENT=8
// false-sharing fixed: gcc -O3 -march=haswell -fopenmp -DALIGNMENT=128
#include <omp.h>
#include <stdatomic.h>

#include "example.h"

static struct { _Alignas(ALIGNMENT) atomic_long events; } counters[2] __attribute__((aligned(128)));

KERNEL void count_events(atomic_long* counter, long count) {
  for (long i = 0; i < count; ++i) atomic_fetch_add(counter, 1);
}

int main(int argc, char** argv) {
  const long count = repeats(argc, argv, 5e7);
#pragma omp parallel num_threads(2)
  count_events(&counters[omp_get_thread_num()].events, count);
  return print((double)(counters[0].events + counters[1].events));
}
