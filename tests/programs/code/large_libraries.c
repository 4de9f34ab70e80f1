// Large and strictly aligned libraries lie within reach of the code cache, as the program does.
// Further off, each RIP-relative operand would cost three more instructions.
//
// library: gcc -O2 -Wl,-z,max-page-size={4096|0x200000}
// build: gcc -O2 -fPIE -pie
// driver: test_placement.py
#include "test.h"

#include <dlfcn.h>

#ifdef LIBRARY
const char bulk[3 << 20] = {1};
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    const char* bulk = dlsym(dlopen(argv[i], RTLD_NOW), "bulk");
    CHECK(bulk && bulk[0] == 1);
    printf("%ld\n", labs(bulk - (const char*)main));
  }
}
#endif
