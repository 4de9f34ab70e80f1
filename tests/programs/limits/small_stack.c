// A program can use nearly all of a small stack.
//
// expect deep: self_flop=1
#include "test.h"

#include <sys/resource.h>

KEEP void deep(void) {
  volatile char frame[104 << 10];
  for (size_t i = sizeof frame; i > 0; i--) frame[i - 1] = 0;
  ADD();
}

int main(int argc, char** argv) {
  if (argc > 1) {
    deep();
    return 0;
  }
  CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){128 << 10, 128 << 10}) == 0);
  CHECK(execle(argv[0], argv[0], "again", NULL, (char*[]){NULL}) == 0);
}
