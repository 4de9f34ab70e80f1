// Two threads copy their halves of an array in each step, and wait for each other in between.
#include <string.h>

enum { n = 131072, steps = 101 };

_Alignas(64) double a[n], b[n];

// The loop is divided among the threads that call this, and ends in a barrier.
__attribute__((noipa)) static void halve(double* to, const double* from) {
#pragma omp for schedule(static)
  for (int i = 0; i < n; ++i) to[i] = from[i] / 2;  // @halve
}

__attribute__((noipa)) static void halve_in_region(double* to, const double* from) {
#pragma omp parallel num_threads(2)
  halve(to, from);
}

__attribute__((noipa)) static void many_regions(void) {
  for (int step = 0; step < steps; ++step) halve_in_region(step % 2 ? a : b, step % 2 ? b : a);
}

__attribute__((noipa)) static void one_region(void) {
#pragma omp parallel num_threads(2)
  for (int step = 0; step < steps; ++step) halve(step % 2 ? a : b, step % 2 ? b : a);  // @steps
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  strcmp(argv[1], "one_region") == 0 ? one_region() : many_regions();
  return 0;
}
