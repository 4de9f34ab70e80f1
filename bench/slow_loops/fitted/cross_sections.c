// Look-ups in a large table of cross sections, in the order of the particles. The twin has them
// sorted.
//
// limit: memory-latency
// rule: gather
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { energies = 3000000, particles = 2000000 };
typedef double Row[8];

KERNEL double look_up(Row* table, const int* indices) {
  double sum = 0;
  for (int i = 0; i < particles; ++i) {
    const double* row = table[indices[i]];
    sum += row[0] + 0.3 * (row[1] - row[0]) + row[2] * row[3];
  }
  return sum;
}

int main(void) {
  Row* table = (Row*)filled(energies * 8);
  int* indices = malloc(particles * sizeof(int));
  for (int i = 0; i < particles; ++i) {
#ifdef FIXED
    indices[i] = (int)((long)i * energies / particles);
#else
    indices[i] = (int)(random_bits() % energies);
#endif
  }
  double sum = 0;
  for (int left = 30; left > 0; --left) sum += look_up(table, indices);
  return print(sum > 0);
}
