// Look-ups in a hash table whose size is a variable. That of the twin is a constant.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

constexpr uint32_t table_size = 2039;

KERNEL long look_up(const std::vector<uint32_t>& keys, const std::vector<int>& table) {
#ifdef FIXED
  const uint32_t size = table_size;
#else
  const auto size = static_cast<uint32_t>(table.size());
#endif
  long sum = 0;
  for (const uint32_t key : keys) sum += table[key % size];
  return sum;
}

int main() {
  std::vector<uint32_t> keys(4000);
  for (uint32_t& key : keys) key = random_bits();
  const std::vector<int> table(table_size, 3);
  long sum = 0;
  for (int left = 70000; left > 0; --left) sum += look_up(keys, table);
  return print(static_cast<double>(sum));
}
