// Each stage of a Runge-Kutta step makes a new vector. The twin has it outside the loop.
//
// limit: page-faults
// rule: page-faults
// shape: realistic
#include "../slow.h"

#include <memory>

constexpr int size = 5'000'000;

KERNEL void step(double* y, double* middle) {
  for (int i = 0; i < size; ++i) middle[i] = y[i] - 0.005 * y[i];
  for (int i = 0; i < size; ++i) y[i] -= 0.01 * middle[i];
}

int main() {
  double* y = filled(size);
  std::unique_ptr<double[]> middle;
  for (int left = 35; left > 0; --left) {
    if (!middle) middle.reset(new double[size]);
    step(y, middle.get());
#ifndef FIXED
    middle.reset();
#endif
  }
  return print(y[3]);
}
