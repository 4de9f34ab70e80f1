// PLT stubs and the lazy resolver are not on the path, and a callback lies under the library.
//
// build: gcc -O2 -fno-builtin {-Wl,-z,lazy|-Wl,-z,now|-fno-plt|-no-pie -fno-pie|-Wl,-z,ibtplt}
// oracle: yes
// expect search > lfind: calls=N contexts=1
// expect search > lfind > compare: calls=4*N self_flop=4*N contexts=1
// expect search: total_flop=4*N
// expect lfind@plt: absent
#include "test.h"

#include <search.h>

#define N 100

KEEP int compare(const void* a, const void* b) {
  ADD();
  return *(const int*)a - *(const int*)b;
}

KEEP void search(void) {
  const int numbers[] = {1, 2, 3, 4, 5};
  size_t count = 5;
  CHECK(lfind(&numbers[3], numbers, &count, sizeof(int), compare) == &numbers[3]);
}

int main(void) {
  for (int i = 0; i < N; i++) search();
}
