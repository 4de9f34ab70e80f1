// One thread loads and unloads a library while another unwinds: both take the loader's locks.
//
// library: g++ -O2
// expect in_library: calls=N self_flop=10*N
// expect fail: calls=10*N self_flop=10*N
#include "test.h"

#include <dlfcn.h>

constexpr int N = 20;

#ifdef LIBRARY
extern "C" void in_library() { ADDS(10); }
#else
KEEP void fail() {
  ADD();
  throw 1;
}

static void* throw_often(void*) {
  for (int i = 0; i < 10 * N; i++) {
    try {
      fail();
    } catch (int) {
    }
  }
  return nullptr;
}

int main(int, char** argv) {
  const pthread_t thrower = start_thread(throw_often, nullptr);
  for (int i = 0; i < N; i++) {
    void* library = dlopen(argv[1], RTLD_NOW);
    CHECK(library);
    reinterpret_cast<void (*)()>(dlsym(library, "in_library"))();
    CHECK(dlclose(library) == 0);
  }
  join(thrower);
}
#endif
