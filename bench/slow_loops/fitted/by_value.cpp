// Each step returns a new field. The twin swaps two.
//
// limit: page-faults
// rule: page-faults
// shape: realistic
#include "../slow.h"

#include <vector>

using Field = std::vector<double>;

KERNEL void advance(Field& next, const Field& old) {
  for (size_t i = 1; i < old.size(); ++i) next[i] = 0.9 * old[i] + 0.1 * old[i - 1];
}

int main() {
  Field field(4'500'000, 1);
#ifdef FIXED
  Field next(field.size());
#endif
  for (int left = 30; left > 0; --left) {
#ifndef FIXED
    Field next(field.size());
#endif
    next[0] = 1;
    advance(next, field);
    field.swap(next);
  }
  return print(field[3]);
}
