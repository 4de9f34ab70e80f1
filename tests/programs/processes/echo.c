// Prints its arguments and user, then copies its input with one addition a byte.
//
// driver: test_processes.py
#include "test.h"

int main(int argc, char** argv) {
  for (int i = 0; i < argc; i++) printf("[%s]\n", argv[i]);
  printf("user %d\n", geteuid());
  for (int c; (c = getchar()) != EOF; putchar(c)) ADD();
}
