// Every step fetches the same elements through an index. The twin puts them in order once.
//
// gather slow: gcc -O3 -march=haswell
// gather fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 1024 };
static double x[size], y[size];
static int order[size];

#ifdef FIXED
static double ordered[size];
#define ELEMENT(i) ordered[i]
#else
#define ELEMENT(i) x[order[i]]
#endif

KERNEL void step(int count) {
  for (int i = 0; i < count; ++i) y[i] = 0.5 * y[i] + ELEMENT(i);
}

int main(int argc, char** argv) {
  fill(x, size);
  for (int i = 0; i < size; ++i) order[i] = i * 389 % size;
#ifdef FIXED
  for (int i = 0; i < size; ++i) ordered[i] = x[order[i]];
#endif
  for (long left = repeats(argc, argv, 1e6); left > 0; --left) step(size);
  return print(y[1]);
}
