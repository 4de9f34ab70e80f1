// One of six variables of each cell is cooled. The twin has an array for each variable.
//
// limit: bandwidth
// rule: constant-stride
// shape: realistic
// slow: -O2
#include "../slow.h"

constexpr long cells = 5'000'000, variables = 6;
#ifdef FIXED
constexpr long spacing = 1;
#else
constexpr long spacing = variables;
#endif

KERNEL void cool(double* state) {
  for (long i = 0; i < cells; ++i) state[i * spacing] = 0.99 * state[i * spacing] + 0.01;
}

int main() {
  double* state = filled(cells * variables);
  for (int left = 160; left > 0; --left) cool(state);
  return print(state[0]);
}
