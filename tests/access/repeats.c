// Loops whose accesses repeat, until something changes in the middle of a period.
#include <stdlib.h>
#include <string.h>

enum { n = 16384, steps = 300, odd_step = 200, odd_index = 9000 };

_Alignas(64) double a[n], b[n];
int order[n];
double first, last;

__attribute__((noipa)) static void permute(double* to, const double* from) {
  for (int i = 0; i < n; ++i) to[order[i]] = from[i];  // @permute
}

// One call reads an element that it has written, long after the calls began to repeat.
static void change_once(void) {
  for (int i = 0; i < n; ++i) order[i] = i;
  for (int step = 0; step < steps; ++step) {
    order[odd_index] = step == odd_step ? odd_index + 3 : odd_index;
    permute(a, a);
  }
}

// The last call ends in the middle of a period of two calls.
static void swap_arrays(void) {
  for (int i = 0; i < n; ++i) order[i] = i;
  for (int step = 0; step < steps + 1; ++step) permute(step % 2 ? a : b, step % 2 ? b : a);
}

// The first step writes what only the last one reads.
__attribute__((noipa)) static double span_all_steps(int count, volatile double* value) {
  double sum = 0;
  for (int step = 0; step < count; ++step) {  // @steps
    if (step == 0) *value = 1;
    for (int i = 0; i < n; ++i) sum += a[i];  // @sum
    if (step == count - 1) sum += *value;
  }
  return sum;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "change") == 0) change_once();
  if (strcmp(argv[1], "swap") == 0) swap_arrays();
  if (strcmp(argv[1], "span") == 0) last = span_all_steps(steps, &first);
  return 0;
}
