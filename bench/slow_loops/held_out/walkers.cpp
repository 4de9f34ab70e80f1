// Random walks, each with a generator of its own. The twin takes four at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

#ifdef FIXED
constexpr int ways = 4;
#else
constexpr int ways = 1;
#endif

KERNEL uint64_t steps_to_the_right(int first) {
  uint64_t states[ways];
  for (int k = 0; k < ways; ++k) states[k] = first + k + 1;
  uint64_t sum = 0;
  for (int step = 0; step < 100'000; ++step) {
#pragma GCC unroll 4
    for (uint64_t& state : states) {
      state ^= state << 13;
      state ^= state >> 7;
      state ^= state << 17;
      sum += state >> 63;
    }
  }
  return sum;
}

int main() {
  uint64_t sum = 0;
  for (int first = 0; first < 3000; first += ways) sum += steps_to_the_right(first);
  return print(static_cast<double>(sum));
}
