// Destructors and catch blocks run in their own frames' contexts, also after a rethrow.
//
// build: {g++|clang++} -O2
// build: g++ -O2 -static
// expect main > attempt > relay > fail: calls=N self_flop=N
// expect main > attempt > relay > Guard::~Guard: calls=N self_flop=2*N
// expect relay: calls=N self_flop=3*N
// expect attempt: calls=N self_flop=4*N total_flop=15*N
// expect main > attempt > recover: calls=N self_flop=5*N
#include "test.h"

constexpr int N = 200;

struct Guard {
  KEEP ~Guard() { ADDS(2); }
};

KEEP void fail(int code) {
  ADD();
  if (code >= 0) throw code;
}

KEEP void relay(int code) {
  try {
    Guard guard;
    fail(code);
    ADDS(1000);
  } catch (...) {
    ADDS(3);
    throw;
  }
}

KEEP void recover() { ADDS(5); }

KEEP void attempt(int code) {
  try {
    relay(code);
  } catch (int caught) {
    CHECK(caught == code);
    ADDS(4);
    recover();
  }
}

int main() {
  for (int i = 0; i < N; i++) attempt(i);
}
