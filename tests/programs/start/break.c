// The program has a heap of its own to grow and shrink with brk.
//
// build: gcc -O2 {-pie|-no-pie|-static|-static-pie}
#include "test.h"

int main(void) {
  const long size = 64 << 20;
  char* start = sbrk(size);
  CHECK(start != (char*)-1 && sbrk(0) == start + size);
  start[size - 1] = 1;
  CHECK(sbrk(-size) == start + size);
  CHECK(sbrk(size) == start && start[size - 1] == 0);
  CHECK(sbrk(1L << 46) == (void*)-1 && errno == ENOMEM && sbrk(0) == start + size);
}
