// gcc's lambdas are numbered within their function, and have a line.
//
// build: g++ {-O2|-O0}
// expect main::{lambda#1}::operator(): self_flop=10 line=FIRST
// expect main::{lambda#2}::operator(): self_flop=20 line=PAIR
// expect main::{lambda#3}::operator(): self_flop=30 line=PAIR
#include "test.h"

template <typename... Works>
KEEP void call(Works... works) {
  (works(), ...);
}

int main() {
  call([] { ADDS(10); });                    // @FIRST
  call([] { ADDS(20); }, [] { ADDS(30); });  // @PAIR
}
