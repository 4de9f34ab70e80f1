// Sorts records by a comparison that is called through a pointer, and finds them again.
#include <algorithm>
#include <vector>

#include "workload.h"

using Less = bool (*)(uint32_t, uint32_t);

KERNEL static bool by_low_half(uint32_t a, uint32_t b) { return (a & 0xffff) < (b & 0xffff); }

KERNEL static long sort_and_search(std::vector<uint32_t> keys, Less less) {
  std::stable_sort(keys.begin(), keys.end(), less);
  long found = 0;
  for (uint32_t key = 0; key < 20'000; ++key)
    found += std::binary_search(keys.begin(), keys.end(), key * 40'503, less) ? 1 : 0;
  return found;
}

int main(int argc, char** argv) {
  std::vector<uint32_t> keys(20'000);
  std::generate(keys.begin(), keys.end(), next_random);
  const double start = cpu_seconds();
  long found = 0;
  for (long i = repeats_from(argc, argv); i > 0; --i) found += sort_and_search(keys, by_low_half);
  print_clock("sort_and_search", start);
  print_result(static_cast<double>(found));
}
