// The main stack grows to its limit, and the C library can tell where it is.
//
// build: gcc -O2 {-pie|-static}
#include "test.h"

#include <sys/resource.h>

KEEP void use_stack(size_t bytes) {
  volatile char* area = alloca(bytes);
  for (size_t left = bytes; left >= kPage; left -= kPage) area[left - 1] = 1;
}

int main(void) {
  pthread_attr_t attributes;
  char* low;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  CHECK(pthread_attr_getstack(&attributes, (void**)&low, &size) == 0);
  CHECK(low < (char*)&size && (char*)&size < low + size);

  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  printf("limit %lu\n", limit.rlim_cur);
  const size_t usable = limit.rlim_cur < 8 << 20 ? limit.rlim_cur : 8 << 20;
  CHECK(size > usable / 8 * 7);
  use_stack(usable / 8 * 7);
}
