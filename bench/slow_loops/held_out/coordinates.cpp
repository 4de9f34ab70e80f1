// A flat index is split into three coordinates by division. The twin has constant extents.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2
#include "../slow.h"

constexpr unsigned extent = 20;

KERNEL void mark_radii(unsigned* radii, unsigned nx, unsigned ny, unsigned count) {
#ifdef FIXED
  nx = ny = extent;
#endif
  for (unsigned at = 0; at < count; ++at) {
    const unsigned x = at % nx, y = at / nx % ny, z = at / nx / ny;
    radii[at] = x * x + y * y + z * z;
  }
}

int main() {
  static unsigned radii[extent * extent * extent];
  for (int left = 20'000; left > 0; --left)
    mark_radii(radii, extent, extent, extent * extent * extent);
  return print(radii[777]);
}
