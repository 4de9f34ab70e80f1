// A difference along the slowest axis of a field, with that axis innermost. The twin has the loops
// interchanged.
//
// limit: memory-latency
// rule: constant-stride
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { planes = 700, plane = 75 * 75 };

KERNEL void differentiate(double* restrict slope, const double* restrict u) {
#ifdef FIXED
  for (int k = 1; k < planes - 1; ++k) {
    for (int i = 0; i < plane; ++i) {
#else
  for (int i = 0; i < plane; ++i) {
    for (int k = 1; k < planes - 1; ++k) {
#endif
      slope[k * plane + i] = 0.5 * (u[(k + 1) * plane + i] - u[(k - 1) * plane + i]);
    }
  }
}

int main(void) {
  double *slope = filled(planes * plane), *u = filled(planes * plane);
  for (int left = 70; left > 0; --left) differentiate(slope, u);
  return print(slope[2 * plane + 3]);
}
