// Adds for ever, and keeps the number of additions in the file "progress".
//
// driver: test_endings.py
#include "test.h"

KEEP void spin(volatile long* progress) {
  for (long i = 1;; i++) {
    ADD();
    *progress = i;
  }
}

int main(void) {
  const int file = open("progress", O_RDWR);
  long* progress = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(progress != MAP_FAILED);
  printf("%d\n", getpid());
  fflush(stdout);
  spin(progress);
}
