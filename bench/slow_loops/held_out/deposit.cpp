// Particles in random order put their charge on a large grid. Those of the twin are sorted.
//
// limit: memory-latency
// rule: gather
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

constexpr int nodes = 16'000'000, particles = 4'000'000;

KERNEL void deposit(double* rho, const std::vector<double>& positions) {
  for (const double x : positions) {
    const int node = static_cast<int>(x);
    rho[node] += node + 1 - x;
    rho[node + 1] += x - node;
  }
}

int main() {
  std::vector<double> rho(nodes + 1), positions(particles);
  [[maybe_unused]] const int* order = shuffled(particles);
  for (int i = 0; i < particles; ++i) {
#ifdef FIXED
    positions[i] = 4 * i + 0.25;
#else
    positions[i] = 4 * order[i] + 0.25;
#endif
  }
  for (int left = 45; left > 0; --left) deposit(rho.data(), positions);
  return print(rho[40]);
}
