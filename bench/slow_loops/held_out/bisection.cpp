// Energies are looked up in a small table by bisection. The twin selects a half.
//
// limit: branches
// rule: branches
// shape: realistic
// slow: -O2 -fno-if-conversion -fno-if-conversion2
// fixed: -O2
#include "../slow.h"

constexpr int points = 1024, particles = 100'000;
static unsigned grid[points], energies[particles];

KERNEL long sum_of_intervals() {
  long sum = 0;
  for (const unsigned energy : energies) {
    long low = 0;
    for (long half = points / 2; half > 0; half /= 2)
      low = grid[low + half] <= energy ? low + half : low;
    sum += low;
  }
  return sum;
}

int main() {
  for (unsigned i = 0; i < points; ++i) grid[i] = i << 22;
  for (unsigned& energy : energies) energy = random_bits();
  long sum = 0;
  for (int left = 150; left > 0; --left) sum += sum_of_intervals();
  return print(static_cast<double>(sum));
}
