// A pass along the columns of a square of 512 points a side. The twin pads each row.
//
// limit: memory-latency
// rule: set-conflicts
// shape: realistic
// slow: -O2 -fno-tree-vectorize
#include "../slow.h"

enum { side = 512 };
#ifdef FIXED
enum { pitch = side + 16 };
#else
enum { pitch = side };
#endif
static float field[side][pitch];

KERNEL void mix_halves(void) {
  for (int column = 0; column < side; ++column) {
    for (int row = 0; row < side / 2; ++row) {
      const float upper = field[row][column], lower = field[row + side / 2][column];
      field[row][column] = 0.6F * upper + 0.8F * lower;
      field[row + side / 2][column] = 0.8F * upper - 0.6F * lower;
    }
  }
}

int main(void) {
  for (int i = 0; i < side * side; ++i) field[i / side][i % side] = 1;
  for (int left = 1001; left > 0; --left) mix_halves();
  return print(field[3][4]);
}
