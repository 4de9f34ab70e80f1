// A library is closed and another loads at its address. Each keeps its own names and counts.
//
// library: gcc -O2 {-DNAME=alpha -DFLOPS=1|-DNAME=omega -DFLOPS=3}
// expect use > alpha: calls=2*N self_flop=2*N
// expect use > omega: calls=N self_flop=3*N
// expect module lib1.so: self_flop=2*N
// expect module lib2.so: self_flop=3*N
#include "test.h"

#include <dlfcn.h>

#define N 3000

#ifdef LIBRARY
int NAME(void) {
  ADDS(FLOPS);
  return FLOPS;
}
#else
KEEP void* use(const char* path, const char* name, int flops) {
  void* library = dlopen(path, RTLD_NOW);
  CHECK(library);
  int (*function)(void) = dlsym(library, name);
  for (int i = 0; i < N; i++) CHECK(function() == flops);
  CHECK(dlclose(library) == 0);
  return function;
}

int main(int argc, char** argv) {
  void* first = use(argv[1], "alpha", 1);
  void* second = use(argv[2], "omega", 3);
  void* third = use(argv[1], "alpha", 1);
  CHECK(second == first || second == third);
}
#endif
