// The STREAM triad, for about as long on arrays that fit L1 as on arrays in DRAM.
#include "workload.h"

enum { small = 1024, large = 8 << 20, small_passes = 40000 };

KERNEL static void triad(double* restrict a, const double* b, const double* c, size_t n) {
  for (size_t i = 0; i < n; ++i) a[i] = b[i] + 0.5 * c[i];
}

KERNEL static void in_cache(double* arrays, long repeats) {
  for (long i = 0; i < repeats * small_passes; ++i) {
    triad(arrays, arrays + small, arrays + 2 * small, small);
  }
}

KERNEL static void in_memory(double* arrays, long repeats) {
  for (long i = 0; i < repeats; ++i) triad(arrays, arrays + large, arrays + 2 * large, large);
}

int main(int argc, char** argv) {
  const long repeats = repeats_from(argc, argv);
  double* arrays = random_doubles(3 * large);
  double start = cpu_seconds();
  in_cache(arrays, repeats);
  print_clock("in_cache", start);
  start = cpu_seconds();
  in_memory(arrays, repeats);
  print_clock("in_memory", start);
  print_result(sum_of(arrays, large));
}
