// Inserts into and erases from a std::map: tree walks, rebalancing, new and delete.
#include <map>

#include "workload.h"

KERNEL static void churn(std::map<uint32_t, double>& map) {
  for (int i = 0; i < 10000; ++i) {
    map[next_random() % 20000] += 1;
    map.erase(next_random() % 20000);
  }
}

int main(int argc, char** argv) {
  std::map<uint32_t, double> map;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) churn(map);
  print_clock("churn", start);
  double sum = 0;
  for (const auto& [key, count] : map) sum += key * count;
  print_result(sum);
}
