// Gravity between particles, with a division for each component. The twin divides once.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2 -march=native -fno-tree-vectorize
#include "../slow.h"

#include <vector>

struct Vector {
  double x, y, z;
};

KERNEL Vector pull(const Vector& on, const std::vector<Vector>& bodies) {
  Vector force{};
  for (const Vector& body : bodies) {
    const Vector d{body.x - on.x, body.y - on.y, body.z - on.z};
    const double square = d.x * d.x + d.y * d.y + d.z * d.z + 0.01;
    const double cube = square * sqrt(square);
#ifdef FIXED
    const double inverse = 1 / cube;
    force = {force.x + d.x * inverse, force.y + d.y * inverse, force.z + d.z * inverse};
#else
    force = {force.x + d.x / cube, force.y + d.y / cube, force.z + d.z / cube};
#endif
  }
  return force;
}

int main() {
  std::vector<Vector> bodies(1200);
  for (Vector& body : bodies) body = {random_real(), random_real(), random_real()};
  double sum = 0;
  for (int left = 60; left > 0; --left) {
    for (const Vector& body : bodies) sum += fabs(pull(body, bodies).x);
  }
  return print(sum);
}
