// A child patches its parent's code, through a descriptor that it has inherited.
//
// driver: test_foreign_patch.py
#include "test.h"

KEEP void unused(void) {}

int main(void) {
  const int memory = open("/proc/self/mem", O_RDWR);
  const pid_t child = fork();
  if (child == 0) _exit(pwrite(memory, "\xc3", 1, (off_t)unused) != 1);
  return status_of(child);
}
