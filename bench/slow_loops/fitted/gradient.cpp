// Central differences, each divided by the spacing of the grid. The twin multiplies.
//
// limit: divider
// rule: division
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <vector>

constexpr int n = 130;
using Field = std::vector<double>;

KERNEL void divergence(Field& out, const Field& u, const Field& v, double dx, double dy) {
  for (int at = n; at < n * (n - 1); ++at) {
#ifdef FIXED
    out[at] = (u[at + 1] - u[at - 1]) * (1 / dx) + (v[at + n] - v[at - n]) * (1 / dy);
#else
    out[at] = (u[at + 1] - u[at - 1]) / dx + (v[at + n] - v[at - n]) / dy;
#endif
  }
}

int main() {
  Field out(static_cast<size_t>(n) * n), u = out, v = out;
  fill(u.data(), n * n);
  fill(v.data(), n * n);
  for (int left = 11000; left > 0; --left) divergence(out, u, v, 0.3, 0.7);
  return print(out[500]);
}
