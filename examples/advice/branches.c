// Half of the values, at random, are copied. The twin copies all, and advances past those it keeps.
//
// branches slow: gcc -O3 -march=haswell
// branches fixed: gcc -O3 -march=haswell -DFIXED
#include "example.h"

enum { size = 200000 };
static int values[size], kept[size];

KERNEL int filter(int count, int limit) {
  int length = 0;
  for (int i = 0; i < count; ++i) {
#ifdef FIXED
    kept[length] = values[i];
    length += values[i] < limit;
#else
    if (values[i] < limit) kept[length++] = values[i];
#endif
  }
  return length;
}

int main(int argc, char** argv) {
  for (int i = 0; i < size; ++i) values[i] = (int)(lrand48() % 1000);
  double sum = 0;
  for (long left = repeats(argc, argv, 1500); left > 0; --left) sum += kept[filter(size, 500) - 1];
  return print(sum);
}
