// A ray goes from cell to cell of a mesh that is numbered at random. The twin's is numbered along
// the ray.
//
// limit: memory-latency
// rule: memory-latency
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { cells = 2000000 };
typedef struct {
  int next;
  float length;
  double opacity, source, others[3];
} Cell;

KERNEL double depth_along(const Cell* mesh, int at) {
  double depth = 0;
  for (int left = cells; left > 0; --left, at = mesh[at].next)
    depth += mesh[at].opacity * mesh[at].length;
  return depth;
}

int main(void) {
  int* order = shuffled(cells);
#ifdef FIXED
  for (int i = 0; i < cells; ++i) order[i] = i;
#endif
  Cell* mesh = malloc(cells * sizeof(Cell));
  for (int i = 0; i < cells; ++i) mesh[order[i]] = (Cell){order[(i + 1) % cells], 0.5F, 2, 0, {0}};
  double depth = 0;
  for (int left = 5; left > 0; --left) depth += depth_along(mesh, order[0]);
  return print(depth);
}
