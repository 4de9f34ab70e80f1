// The distributions of a lattice Boltzmann code relax, in vectors of 128 bits. The twin has the
// widest.
//
// limit: throughput
// rule: narrow-vectors
// shape: realistic
// slow: -O3 -march=native -mprefer-vector-width=128
// fixed: -O3 -march=native -mprefer-vector-width=512
#include "../slow.h"

enum { sites = 1024 };

KERNEL void relax(double* restrict f, const double* restrict rho, const double* restrict u,
                  const double* restrict v) {
  for (int i = 0; i < sites; ++i) {
    const double along = 3 * (u[i] + v[i]);
    const double speed = 1.5 * (u[i] * u[i] + v[i] * v[i]);
    f[i] += 0.6 * (0.028 * rho[i] * (1 + along + 0.5 * along * along - speed) - f[i]);
  }
}

int main(void) {
  double *f = filled(sites), *rho = filled(sites), *u = filled(sites), *v = filled(sites);
  for (int left = 900000; left > 0; --left) relax(f, rho, u, v);
  return print(f[5]);
}
