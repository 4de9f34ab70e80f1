// Recursion a million deep, on a stack that is large enough, returns to the right context.
//
// build: gcc -O1
// expect descend: calls=DEPTH self_flop=DEPTH total_flop=DEPTH
// expect dive > afterwards: self_flop=1
#include "test.h"

#define DEPTH 1000000

KEEP void descend(int levels) {
  if (levels > 1) descend(levels - 1);
  ADD();
}

KEEP void afterwards(void) { ADD(); }

KEEP void* dive(void* unused) {
  descend(DEPTH);
  afterwards();
  return NULL;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20);
  CHECK(pthread_create(&thread, &attributes, dive, NULL) == 0);
  join(thread);
}
