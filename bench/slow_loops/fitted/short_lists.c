// Walks through lists that fit L1. The twin walks four at a time.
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
enum { size = 4096, walks = 4 };
static int next[size];

KERNEL int walk(int first, long steps) {
  int at[ways];
  for (int k = 0; k < ways; ++k) at[k] = first + k;
  for (; steps > 0; --steps) {
#pragma GCC unroll 4
    for (int k = 0; k < ways; ++k) at[k] = next[at[k]];
  }
  int sum = 0;
  for (int k = 0; k < ways; ++k) sum += at[k];
  return sum;
}

int main(void) {
  const int* order = shuffled(size);
  for (int i = 0; i < size; ++i) next[order[i]] = order[(i + 1) % size];
  int sum = 0;
  for (int first = 0; first < walks; first += ways) sum += walk(first, 90000000);
  return print(sum);
}
