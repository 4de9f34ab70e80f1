// The atoms of a cell are a linked list in random order. Those of the twin follow each other.
//
// limit: memory-latency
// rule: memory-latency
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

struct Atom {
  int next = 0;
  double mass = 1, state[10] = {};
};

KERNEL double mass_of(const std::vector<Atom>& atoms, int first) {
  double mass = 0;
  for (int at = first; at >= 0; at = atoms[at].next) mass += atoms[at].mass;
  return mass;
}

int main() {
  constexpr int count = 1'200'000;
  int* order = shuffled(count);
#ifdef FIXED
  for (int i = 0; i < count; ++i) order[i] = i;
#endif
  std::vector<Atom> atoms(count);
  for (int i = 0; i < count; ++i) atoms[order[i]].next = i + 1 < count ? order[i + 1] : -1;
  double mass = 0;
  for (int left = 4; left > 0; --left) mass += mass_of(atoms, order[0]);
  return print(mass);
}
