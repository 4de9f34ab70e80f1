// Spends 0.2 s of CPU time, by its own clock, in a hundred children or threads of 2 ms each. Then
// it spends 60 ms in a function of its own.
//
// driver: test_time.py
#include "test.h"

KEEP void* briefly(void* unused) {
  BURN_MS(2);
  return NULL;
}

KEEP void at_the_end(void) { BURN_MS(60); }

int main(int argc, char** argv) {
  for (int i = 0; i < 100; i++) {
    if (strcmp(argv[1], "threads") == 0) {
      join(start_thread(briefly, NULL));
      continue;
    }
    const pid_t child = fork();
    if (child == 0) _exit(briefly(NULL) != NULL);
    CHECK(status_of(child) == 0);
  }
  at_the_end();
}
