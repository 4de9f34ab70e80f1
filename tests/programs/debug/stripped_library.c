// In a stripped library, unnamed code is never booked to the export that lies next to it.
//
// library: gcc -O2 -s -fno-toplevel-reorder {|-fno-asynchronous-unwind-tables}
// expect module lib1.so: self_flop=1001
// expect module lib2.so: self_flop=1001
// expect main > exported: calls=2 self_flop=2 total_flop=2002
#include "test.h"

#include <dlfcn.h>

#ifdef LIBRARY
static void hidden(void);

void exported(void) {
  ADD();
  hidden();
}

KEEP static void hidden(void) { ADDS(1000); }
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    void* library = dlopen(argv[i], RTLD_NOW);
    CHECK(library);
    ((void (*)(void))dlsym(library, "exported"))();
  }
}
#endif
