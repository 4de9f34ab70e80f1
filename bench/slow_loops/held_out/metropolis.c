// Trial moves are accepted or not at random. The twin multiplies by the outcome.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { sites = 50000 };

KERNEL long accept(double* restrict x, const double* restrict moves, const double* restrict draws) {
  long accepted = 0;
  for (int i = 0; i < sites; ++i) {
    const int is_accepted = draws[i] * (1 + moves[i] * moves[i]) < 0.6;
#ifdef FIXED
    x[i] += is_accepted * moves[i];
    accepted += is_accepted;
#else
    if (is_accepted) {
      x[i] += moves[i];
      ++accepted;
    }
#endif
  }
  return accepted;
}

int main(void) {
  double *x = filled(sites), *moves = filled(sites), *draws = filled(sites);
  for (int i = 0; i < sites; ++i) {
    moves[i] = random_real() - 0.5;
    draws[i] = random_real();
  }
  long accepted = 0;
  for (int left = 3500; left > 0; --left) accepted += accept(x, moves, draws);
  return print((double)accepted + x[3]);
}
