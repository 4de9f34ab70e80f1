// Arguments and the environment arrive as given, in order, with nothing added.
//
// build: gcc -O2 {-pie|-static|-static-pie}
// args: "" "two words" -o -- --help é
// env: EMPTY= EQUALS=a=b LD_BIND_NOW=1
#include "test.h"

// The environment may hold secrets, which a failing test must not print.
static unsigned long hash(const char* text) {
  unsigned long sum = 0;
  while (*text) sum = sum * 131 + (unsigned char)*text++;
  return sum;
}

int main(int argc, char** argv) {
  for (int i = 0; i < argc; i++) printf("[%s]\n", argv[i]);
  for (char** entry = environ; *entry; entry++)
    printf("%.*s %lx\n", (int)strcspn(*entry, "="), *entry, hash(*entry));
}
