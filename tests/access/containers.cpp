// Blocks that the C++ library allocates belong to the user's line that caused them.
#include <cstdio>
#include <memory>
#include <vector>

namespace physics {
double field[4096];
}

__attribute__((noinline)) void fill(std::vector<double>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1.5;  // @fill
}

__attribute__((noinline)) void add(double* __restrict out, const double* in, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) out[i] = in[i] + physics::field[i];  // @add
}

int main(int argc, char**) {
  const std::size_t size = 4095 + argc;
  physics::field[argc] = 1;
  std::vector<double> values(size);    // @vector
  double* raw = new double[size + 1];  // @new
  for (int repeat = 0; repeat < 4 + argc; ++repeat) {
    fill(values);
    add(raw, values.data(), size);
  }
  std::printf("%g\n", raw[1]);
  delete[] raw;
}
