// Reads a line from its terminal, and waits for Ctrl-C. After "catch" it handles that and goes on.
//
// driver: test_processes.py
#include "signals.h"

static volatile int interrupts;

static void on_interrupt(int number, siginfo_t* info, void* context) { interrupts++; }

int main(void) {
  CHECK(isatty(0) && tcgetpgrp(0) == getpgrp());
  char line[64];
  CHECK(fgets(line, sizeof line, stdin));
  if (strcmp(line, "catch\n") == 0) handle(SIGINT, on_interrupt, SA_RESTART);
  ADDS(10000);
  puts("ready");
  fflush(stdout);

  while (!interrupts) usleep(1000);
  usleep(100000);  // for a second copy of the signal, which must not come
  ADDS(10000);
  printf("%d interrupt\n", interrupts);
}
