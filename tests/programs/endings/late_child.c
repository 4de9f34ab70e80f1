// The first process ends at once, and hands its work down a chain of orphans that fork and exec.
//
// build: gcc -O2
// driver: test_late_child.py
#include "test.h"

int main(int argc, char** argv) {
  const int left = atoi(argv[1]);
  if (left == 0) {
    ADDS(1000);
  } else if (fork() == 0) {
    --argv[1][0];
    execv(argv[0], argv);
  }
}
