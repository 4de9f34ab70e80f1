// Two threads tally into neighbouring bins. Those of the twin are 128 bytes apart.
//
// limit: sharing
// rule: false-sharing
// shape: realistic
// slow: -O2 -fopenmp
#include "../slow.h"

#ifdef FIXED
#define APART alignas(128)
#else
#define APART
#endif
struct APART Tally {
  long bins[4];
};
alignas(128) static Tally tallies[2];

KERNEL void sample(Tally& tally, uint64_t state) {
  for (int left = 150'000'000; left > 0; --left) {
    state = state * 6364136223846793005U + 1;
    ++tally.bins[state >> 62];
  }
}

int main() {
#pragma omp parallel for num_threads(2)
  for (int thread = 0; thread < 2; ++thread) sample(tallies[thread], thread);
  return print(static_cast<double>(tallies[0].bins[1] + tallies[1].bins[2]));
}
