// The rows of a triangle grow, so the second of two threads gets three quarters of the work. The
// twin deals the rows out in turn.
//
// imbalance slow: gcc -O3 -march=haswell -fopenmp -DCHUNK=size/2
// imbalance fixed: gcc -O3 -march=haswell -fopenmp -DCHUNK=8
#include "example.h"

enum { size = 2048 };
static double x[size], y[size];

KERNEL double interact(int row, long rounds) {
  double sum = 0;
  for (long round = 0; round < rounds; ++round) {
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < row; ++i) sum += x[i] * x[row];
  }
  return sum;
}

int main(int argc, char** argv) {
  const long rounds = repeats(argc, argv, 800);
  fill(x, size);
#pragma omp parallel for num_threads(2) schedule(static, CHUNK)
  for (int row = 0; row < size; ++row) y[row] = interact(row, rounds);
  return print(y[size - 1]);
}
