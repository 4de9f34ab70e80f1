// The edges of a graph, in random order, pull ranks from their sources. Those of the twin are
// sorted.
//
// limit: memory-latency
// rule: gather
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { vertices = 12000000, degree = 4, targets = 1500000 };

KERNEL void pull(double* restrict to, const double* restrict ranks, const int* sources) {
  for (int i = 0; i < targets; ++i, sources += degree) {
    double sum = 0;
    for (int k = 0; k < degree; ++k) sum += ranks[sources[k]];
    to[i] = 0.15 + 0.85 * sum;
  }
}

int main(void) {
  double *ranks = filled(vertices), *to = filled(targets);
  int* sources = malloc(sizeof(int) * targets * degree);
  for (int i = 0; i < targets * degree; ++i) {
#ifdef FIXED
    sources[i] = 2 * i;
#else
    sources[i] = (int)(random_bits() % vertices);
#endif
  }
  for (int left = 50; left > 0; --left) pull(to, ranks, sources);
  return print(to[5] > 0);
}
