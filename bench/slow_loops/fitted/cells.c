// A loop reads one field of large cells. The twin has that field in an array of its own.
//
// limit: bandwidth
// rule: constant-stride
// shape: realistic
// slow: -O2
#include "../slow.h"

enum { count = 6000000 };
typedef struct {
  long level;
#ifndef FIXED
  double state[5];
#endif
} Cell;

KERNEL long sum_of_levels(const Cell* cells) {
  long sum = 0;
  for (int i = 0; i < count; ++i) sum += cells[i].level;
  return sum;
}

int main(void) {
  Cell* cells = malloc(count * sizeof(Cell));
  for (int i = 0; i < count; ++i) cells[i].level = i % 3;
  long sum = 0;
  for (int left = 110; left > 0; --left) sum += sum_of_levels(cells);
  return print((double)sum);
}
