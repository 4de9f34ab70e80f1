// An upwind flux in a turbulent flow takes one neighbour or the other. The twin computes the index.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { faces = 60000 };

KERNEL void fluxes(double* restrict flux, const double* restrict u, const double* restrict q) {
  for (int i = 2; i < faces - 2; ++i) {
#ifdef FIXED
    const int back = u[i] > 0;
    flux[i] = u[i] * (1.5 * q[i - back] - 0.5 * q[i + 1 - 3 * back]);
#else
    if (u[i] > 0) {
      flux[i] = u[i] * (1.5 * q[i - 1] - 0.5 * q[i - 2]);
    } else {
      flux[i] = u[i] * (1.5 * q[i] - 0.5 * q[i + 1]);
    }
#endif
  }
}

int main(void) {
  double *flux = filled(faces), *u = filled(faces), *q = filled(faces);
  for (int i = 0; i < faces; ++i) u[i] = random_real() - 0.5;
  for (int left = 3000; left > 0; --left) fluxes(flux, u, q);
  return print(flux[9]);
}
