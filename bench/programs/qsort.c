// The C library's sort, which calls back for every comparison.
#include "workload.h"

enum { n = 100000 };

static int compare(const void* a, const void* b) {
  const uint32_t x = *(const uint32_t*)a, y = *(const uint32_t*)b;
  return (x > y) - (x < y);
}

KERNEL static uint32_t median_of_random(void) {
  static uint32_t keys[n];
  for (int i = 0; i < n; ++i) keys[i] = next_random();
  qsort(keys, n, sizeof *keys, compare);
  return keys[n / 2];
}

int main(int argc, char** argv) {
  double sum = 0;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) sum += median_of_random();
  print_clock("median_of_random", start);
  print_result(sum);
}
