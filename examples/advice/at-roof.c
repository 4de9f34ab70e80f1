// Twelve independent chains of fused multiply-adds keep the arithmetic units full, and nothing is
// left to gain. With one chain, each has to wait for the one before.
//
// at-roof slow: gcc -O3 -march=haswell -DCHAINS=1
// at-roof fixed: gcc -O3 -march=haswell -DCHAINS=12
#include "example.h"

typedef double Vector __attribute__((vector_size(32)));

enum { size = 12 };
static Vector x[size];

KERNEL void iterate(Vector* values, long steps) {
  for (int first = 0; first < size; first += CHAINS) {
    for (long step = 0; step < steps; ++step) {
      for (int i = 0; i < CHAINS; ++i) values[first + i] = 0.5 * values[first + i] + 1;
    }
  }
}

int main(int argc, char** argv) {
  iterate(x, repeats(argc, argv, 5e7));
  return print(x[1][0]);
}
