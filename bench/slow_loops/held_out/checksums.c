// The checksums of messages, by a table. The twin takes four messages at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// slow: -O2
#include "../slow.h"

#ifdef FIXED
enum { ways = 4 };
#else
enum { ways = 1 };
#endif
enum { messages = 8, length = 3000 };
static uint8_t bytes[messages][length];
static uint32_t table[256];

KERNEL uint32_t checksums(int first) {
  uint32_t sums[ways] = {0};
  for (int i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int k = 0; k < ways; ++k)
      sums[k] = table[(uint8_t)sums[k] ^ bytes[first + k][i]] ^ (sums[k] >> 8);
  }
  uint32_t all = 0;
  for (int k = 0; k < ways; ++k) all += sums[k];
  return all;
}

int main(void) {
  for (int i = 0; i < 256; ++i) table[i] = random_bits();
  for (int i = 0; i < messages * length; ++i) bytes[i / length][i % length] = random_bits();
  uint32_t all = 0;
  for (int left = 10000; left > 0; --left) {
    for (int first = 0; first < messages; first += ways) all += checksums(first);
  }
  return print(all);
}
