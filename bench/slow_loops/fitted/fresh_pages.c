// A large buffer is allocated for each step. The twin keeps it.
//
// limit: page-faults
// rule: page-faults
#include "../slow.h"

enum { size = 5000000 };

KERNEL double step(double* buffer, int number) {
  for (int i = 0; i < size; ++i) buffer[i] = number;
  return buffer[number];
}

int main(void) {
  double sum = 0;
  double* buffer = NULL;
  for (int number = 0; number < 30; ++number) {
#ifndef FIXED
    free(buffer);
    buffer = NULL;
#endif
    if (!buffer) buffer = malloc(size * sizeof(double));
    sum += step(buffer, number);
  }
  free(buffer);
  return print(sum);
}
