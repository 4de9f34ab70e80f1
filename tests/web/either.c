// `either FEW` reads one array in the first FEW of 1000 turns, and another in the rest.
#include <stdlib.h>

volatile double early[1000];
volatile double late[2000];

__attribute__((noipa)) double either(long few) {
  double sum = 0;
  for (long i = 0; i < 1000; ++i) {
    if (i < few)
      sum += early[i];
    else
      sum -= late[2 * i];
  }
  return sum;
}

int main(int argc, char** argv) { return argc == 2 && either(atol(argv[1])) == 0 ? 0 : 1; }
