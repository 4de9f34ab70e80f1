// A parent and its child each do 100,000 additions, print their id, and wait for the input to end.
//
// driver: test_endings.py
#include "test.h"

int main(void) {
  CHECK(fork() >= 0);
  ADDS(100000);
  printf("%d\n", getpid());
  fflush(stdout);
  getchar();
  wait(NULL);
}
