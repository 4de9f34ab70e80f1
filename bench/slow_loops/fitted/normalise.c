// Every element is divided by one number. The twin multiplies.
//
// limit: divider
// rule: division
#include "../slow.h"

enum { size = 1024 };

KERNEL void normalise(double* restrict out, const double* restrict in, double norm, int count) {
#ifdef FIXED
  for (int i = 0; i < count; ++i) out[i] = in[i] * (1 / norm);
#else
  for (int i = 0; i < count; ++i) out[i] = in[i] / norm;
#endif
}

int main(void) {
  const double* x = filled(size);
  double* y = filled(size);
  for (int left = 1500000; left > 0; --left) normalise(y, x, 3, size);
  return print(y[1]);
}
