// Oscillators are integrated one after the other. The twin takes four at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// shape: realistic
// slow: -O2 -march=native -fno-tree-vectorize
#include "../slow.h"

#ifdef FIXED
enum { ways = 4 };
#else
enum { ways = 1 };
#endif

KERNEL double final_positions(int first) {
  double x[ways], v[ways] = {0};
  for (int k = 0; k < ways; ++k) x[k] = 0.5 + (first + k) * 1e-4;
  for (int step = 0; step < 20000; ++step) {
#pragma GCC unroll 4
    for (int k = 0; k < ways; ++k) {
      v[k] -= 1e-3 * x[k] * (1 + x[k] * x[k]);
      x[k] += 1e-3 * v[k];
    }
  }
  double sum = 0;
  for (int k = 0; k < ways; ++k) sum += x[k] * x[k];
  return sum;
}

int main(void) {
  double sum = 0;
  for (int first = 0; first < 8000; first += ways) sum += final_positions(first);
  return print(sum);
}
