// Reaction rates, with a call of exp for each cell. The twin calls the vector version.
//
// limit: throughput
// rule: math-calls
// shape: realistic
// fixed: -O3 -march=native -ffast-math
#include "../slow.h"

enum { cells = 2000 };

KERNEL void react(double* restrict rate, const double* restrict coldness, int count) {
  for (int i = 0; i < count; ++i) rate[i] = 3.5 * exp(-2.1 * coldness[i]);
}

int main(void) {
  const double* coldness = filled(cells);
  double* rate = filled(cells);
  for (int left = 70000; left > 0; --left) react(rate, coldness, cells);
  return print(rate[1]);
}
