// Does its work, says so, and waits for a line of input.
#include "test.h"

KEEP void add(void) { ADDS(100000); }

int main(void) {
  add();
  puts("ready");
  fflush(stdout);
  getchar();
}
