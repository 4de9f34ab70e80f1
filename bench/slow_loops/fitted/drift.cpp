// Particles of 64 bytes, of which a loop uses 16. The twin has those in an array of their own.
//
// limit: bandwidth
// rule: constant-stride
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

struct Particle {
  double position = 0, velocity = 1;
#ifndef FIXED
  double others[6] = {};
#endif
};

KERNEL void drift(std::vector<Particle>& particles, double step) {
  for (Particle& particle : particles) particle.position += step * particle.velocity;
}

int main() {
  std::vector<Particle> particles(5'000'000);
  for (int left = 120; left > 0; --left) drift(particles, 0.1);
  return print(particles[1].position);
}
