// Specialised copies and split-off parts are booked to the function that they came from.
//
// build: gcc -O3
// oracle: yes
// expect specialised: calls=2 self_flop=600
// expect partly_inlined: self_flop=128
// expect by_reference: calls=1 self_flop=100
// expect with_cold_part: calls=2 contexts=2 self_flop=1002
// expect with_cold_part > unlikely: calls=1
// expect specialised.constprop.0: absent
// expect partly_inlined.part.0: absent
// expect by_reference.isra.0: absent
// expect with_cold_part.cold: absent
#include "test.h"

struct Job {
  long count, unused[8];
};

static volatile long hundred = 100;

__attribute__((noinline)) static void specialised(long count, long factor) { ADDS(count * factor); }

// Its test is inlined into the callers, and the rest becomes a function of its own.
static void partly_inlined(int wanted) {
  if (__builtin_expect(wanted, 0)) {
    ADDS(64);
    for (int i = 0; i < 3; i++) printf("%ld %ld %ld\n", hundred, hundred, hundred);
  }
}

__attribute__((noinline)) static void by_reference(const struct Job* job) { ADDS(job->count); }

__attribute__((cold)) KEEP void unlikely(void) {}

KEEP void with_cold_part(int rare) {
  if (rare) {
    unlikely();
    ADDS(1000);
  }
  ADD();
}

int main(void) {
  specialised(hundred, 3);
  specialised(hundred, 3);
  partly_inlined(hundred);
  partly_inlined(hundred - 100);
  partly_inlined(hundred);
  by_reference(&(struct Job){hundred});
  with_cold_part(0);
  with_cold_part(1);
}
