// A series of Legendre polynomials, by their recurrence. The twin takes four points at a time.
//
// limit: dependency-chain
// rule: dependency-chain
// shape: realistic
// slow: -O2 -march=native -fno-tree-vectorize
#include "../slow.h"

#ifdef FIXED
constexpr int ways = 4;
#else
constexpr int ways = 1;
#endif
constexpr int degree = 1500;
static double a[degree], b[degree];

KERNEL double last_terms(int first) {
  double x[ways], now[ways], before[ways];
  for (int k = 0; k < ways; ++k) {
    x[k] = now[k] = (first + k) * 1e-6;
    before[k] = 1;
  }
  for (int n = 2; n < degree; ++n) {
#pragma GCC unroll 4
    for (int k = 0; k < ways; ++k) {
      const double next = a[n] * (x[k] * now[k]) - b[n] * before[k];
      before[k] = now[k];
      now[k] = next;
    }
  }
  double sum = 0;
  for (const double term : now) sum += term * term;
  return sum;
}

int main() {
  for (int n = 2; n < degree; ++n) {
    a[n] = (2 * n - 1.0) / n;
    b[n] = (n - 1.0) / n;
  }
  double sum = 0;
  for (int first = 0; first < 160'000; first += ways) sum += last_terms(first);
  return print(sum);
}
