// Every step allocates a large temporary array, which the C library maps afresh. The twin keeps
// one.
//
// page-faults slow: gcc -O3 -march=haswell
// page-faults fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 4500000 };

KERNEL double step(double* work, int count, double time) {
  for (int i = 0; i < count; ++i) work[i] = time * i;
  return work[count / 2];
}

int main(int argc, char** argv) {
  double sum = 0;
  double* work = NULL;
  for (long left = repeats(argc, argv, 60); left > 0; --left) {
    if (work == NULL) work = malloc(size * sizeof *work);
    sum += step(work, size, (double)left);
#ifndef FIXED
    free(work);
    work = NULL;
#endif
  }
  free(work);
  return print(sum);
}
