// The counters of two threads lie on one line. Those of the twin have a line each.
//
// limit: sharing
// rule: false-sharing
// slow: -O2 -fopenmp
#include "../slow.h"

#ifdef FIXED
enum { spacing = 32 };
#else
enum { spacing = 1 };
#endif
static _Alignas(64) long counters[2][spacing];

int main(void) {
#pragma omp parallel for num_threads(2)
  for (int thread = 0; thread < 2; ++thread) {
    for (int i = 0; i < 30000000; ++i) __atomic_fetch_add(counters[thread], 1, __ATOMIC_RELAXED);
  }
  return print((double)(counters[0][0] + counters[1][0]));
}
