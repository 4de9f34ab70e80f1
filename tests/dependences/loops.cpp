// The same for C++, whose containers hide pointers and allocations.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "test.h"

using Vector = std::vector<double>;

struct Particle {
  double x, y, vx, vy;
};
struct Statistics {
  double sum = 0;
  long count = 0;

  KEEP void add(double x) {
    sum += x;
    ++count;
  }
};
Statistics statistics;
std::minstd_rand generator;

KEEP void axpy(Vector& y, const Vector& x, double factor) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];  // @ independent
}
KEEP void smooth(Vector& y) {
  for (std::size_t i = 3; i < y.size(); ++i) y[i] = 0.5 * y[i - 3] + 1;  // @ dependent RAW 3 @block
}
KEEP void move(std::vector<Particle>& particles) {
  for (Particle& each : particles) {  // @ independent
    each.x += each.vx;
    each.y += each.vy;
  }
}
KEEP double squares(const Vector& x) {
  double sum = 0;
  for (const double each : x) sum += each * each;  // @ reduction RAW 1 sum operator=+
  return sum;
}
KEEP double highest(const Vector& x) {
  double top = 0;
  for (const double each : x) top = std::max(top, each);  // @ reduction RAW 1 top operator=max
  return top;
}
KEEP void gather_statistics(const Vector& x) {
  for (const double each : x) statistics.add(each);  // @ reduction RAW 1 statistics operator=+
}
KEEP void draw(Vector& x) {
  for (double& each : x) each = static_cast<double>(generator());  // @ dependent RAW 1 generator
}
KEEP double third_smallest(Vector copy) {
  std::sort(copy.begin(), copy.end());
  return copy[2];
}
KEEP void medians(Vector& y, const Vector& x) {
  for (std::size_t i = 0; i < 200; ++i) {  // @ independent
    y[i] = third_smallest(Vector(&x[i], &x[i + 5]));
  }
}

int main(int argc, char** /*argv*/) {
  const std::size_t size = 4095 + argc;
  Vector x(size, 1);
  Vector y(size, 2);  // @block
  std::vector<Particle> particles(size);
  draw(x);
  axpy(y, x, 3);
  smooth(y);
  move(particles);
  gather_statistics(x);
  medians(y, x);
  std::printf("%g %g\n", squares(y), highest(x));
}
