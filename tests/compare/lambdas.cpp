// Each lambda does its own number of FLOPs. The tests add lines and a lambda at the mark.
#include "test.h"

template <class Body>
KEEP void repeat(int count, Body body) {
  for (int i = 0; i < count; ++i) body();
}

KEEP void work(int count) {
  // mark
  repeat(count, [] { ADDS(200); });
  repeat(count, [] { ADDS(300); });
}

int main(int argc, char**) { work(10 * argc); }
