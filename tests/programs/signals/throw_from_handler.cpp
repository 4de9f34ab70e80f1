// An exception can leave a handler, and unwind from the instruction that faulted.
//
// build: g++ -O2 -fnon-call-exceptions
// expect load: calls=N self_flop=N
// expect main: self_flop=2*N
#include "signals.h"

constexpr int N = 50;

static void on_fault(int number, siginfo_t*, void*) { throw number; }

KEEP int load(const volatile int* address) {
  ADD();
  const int value = *address;
  ADD();
  return value;
}

int main() {
  handle(SIGSEGV, on_fault, SA_NODEFER);
  for (int i = 0; i < N; i++) {
    try {
      load(nullptr);
    } catch (int number) {
      CHECK(number == SIGSEGV);
      ADDS(2);
    }
  }
}
