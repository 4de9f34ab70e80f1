// Threads work on an array in their opener's frame, and on one in their own.
#include <stdio.h>

enum { n = 8192 };

__attribute__((noipa)) static void touch(double* values) {
  for (int i = 0; i < n; ++i) values[i] += 1;  // @touch
}

int main(void) {
  double shared[n] = {0};
#pragma omp parallel num_threads(2)
  {
    double own[n] = {0};
    touch(own);
#pragma omp for schedule(static)
    for (int i = 0; i < n; ++i) shared[i] = own[i];  // @shared
  }
  printf("%g\n", shared[n - 1]);
  return 0;
}
