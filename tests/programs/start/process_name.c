// The process has the program's name and command line, as ps shows them.
//
// args: one two
#include "test.h"

static void print_file(const char* path) {
  FILE* file = fopen(path, "r");
  CHECK(file);
  for (int c; (c = getc(file)) != EOF;) putchar(c ? c : ' ');
}

int main(void) {
  print_file("/proc/self/comm");
  print_file("/proc/self/cmdline");
}
