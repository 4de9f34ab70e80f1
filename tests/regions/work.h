// Work whose FLOPs are known: each function does exactly `n` additions.
#pragma once

#define ADD(n)                                               \
  for (long i = 0; i < (n); i++) {                           \
    double x = 1;                                            \
    __asm__ volatile("addsd %0, %0" : "+x"(x) : : "memory"); \
  }

static __attribute__((noipa, noinline, unused)) void set_up(long n) { ADD(n); }
static __attribute__((noipa, noinline, unused)) void solve(long n) { ADD(n); }
static __attribute__((noipa, noinline, unused)) void tidy(long n) { ADD(n); }
