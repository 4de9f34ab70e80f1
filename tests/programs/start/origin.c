// $ORIGIN is the program's folder.
//
// library: gcc -O2
// expect main > in_library: self_flop=N
#include "test.h"

#include <dlfcn.h>

#define N 100

#ifdef LIBRARY
void in_library(void) { ADDS(N); }
#else
int main(int argc, char** argv) {
  // The library's folder lies beside the program's.
  const char* folder = memrchr(argv[1], '/', strrchr(argv[1], '/') - argv[1]);
  char path[4096];
  snprintf(path, sizeof path, "$ORIGIN/..%s", folder);
  void* library = dlopen(path, RTLD_NOW);
  CHECK(library);
  ((void (*)(void))dlsym(library, "in_library"))();
}
#endif
