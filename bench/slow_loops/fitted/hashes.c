// FNV hashes of many keys. The twin hashes four keys at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

#ifdef FIXED
enum { ways = 4 };
#else
enum { ways = 1 };
#endif
enum { keys = 8, length = 2000 };
static unsigned char text[keys][length];

KERNEL uint64_t hash_all(void) {
  uint64_t all = 0;
  for (int first = 0; first < keys; first += ways) {
    uint64_t hashes[ways] = {0};
    for (int i = 0; i < length; ++i) {
#pragma GCC unroll 4
      for (int k = 0; k < ways; ++k) hashes[k] = (hashes[k] ^ text[first + k][i]) * 1099511628211U;
    }
    for (int k = 0; k < ways; ++k) all += hashes[k];
  }
  return all;
}

int main(void) {
  for (int i = 0; i < keys * length; ++i) text[i / length][i % length] = random_bits();
  uint64_t all = 0;
  for (int left = 30000; left > 0; --left) all += hash_all();
  return print((double)all);
}
