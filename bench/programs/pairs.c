// The screened Coulomb energy of all pairs of particles within a cutoff: a branch that is hard to
// predict, with a call into libm behind it.
#include <math.h>

#include "workload.h"

enum { particles = 1000 };

KERNEL static double energy(const double* x, const double* y, const double* z, double cutoff) {
  double sum = 0;
  for (int i = 0; i < particles; ++i) {
    for (int j = i + 1; j < particles; ++j) {
      const double dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
      const double square = dx * dx + dy * dy + dz * dz;
      if (square < cutoff * cutoff) {
        const double distance = sqrt(square);
        sum += exp(-3 * distance) / distance;
      }
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  const double* xyz = random_doubles(3 * particles);
  double sum = 0;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) {
    sum += energy(xyz, xyz + particles, xyz + 2 * particles, 0.4);
  }
  print_clock("energy", start);
  print_result(sum);
}
