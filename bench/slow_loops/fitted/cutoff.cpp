// A pair force with a cutoff that half of the neighbours pass. The twin multiplies by 0 or 1.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

struct Position {
  double x, y, z;
};

KERNEL double energy(const std::vector<Position>& atoms, const std::vector<short>& neighbours) {
  double sum = 0;
  for (const short other : neighbours) {
    const Position& at = atoms[other];
    const double square = at.x * at.x + at.y * at.y + at.z * at.z;
    const double overlap = 1 - square;
#ifdef FIXED
    sum += static_cast<int>(square < 1) * (overlap * overlap * square);
#else
    if (square < 1) sum += overlap * overlap * square;
#endif
  }
  return sum;
}

int main() {
  std::vector<Position> atoms(1000);
  for (Position& atom : atoms) atom = {random_real(), random_real(), random_real()};
  std::vector<short> neighbours(300'000);
  for (short& other : neighbours) other = static_cast<short>(random_bits() % atoms.size());
  double sum = 0;
  for (int left = 350; left > 0; --left) sum += energy(atoms, neighbours);
  return print(sum);
}
