// Hot loops that stay scalar, each for one reason. The argument chooses which of them runs long.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "test.h"

#define N 2048
double a[2 * N], b[N];
int keys[N], table[N];
struct Span {
  unsigned char* bytes;
  int size;
};

KEEP void dependence(int n) {
  for (int i = 1; i < n; ++i) a[i] = 0.5 * a[i - 1] + b[i];
}
KEEP double reduction(int n) {
  double t;
  double sum = 0;
  int k = 0;
  for (int i = 0; i < n; ++i) {
    t = b[i] * a[k];
    sum += t;
    k += 2;
  }
  return sum;
}
KEEP void aliasing(struct Span* span) {
  for (int i = 0; i < span->size; ++i) span->bytes[i] += 3;
}
// The compiler's check refuses arrays that overlap, though these never meet in a wrong order.
KEEP void run_time_check(double* out, const double* in, const double* more, int n) {
  for (int i = 0; i < n; ++i) out[2 * i] = in[2 * i] * more[i];
}
KEEP void call(int n) {
  for (int i = 0; i < n; ++i) a[i] = cbrt(b[i]);
}
KEEP void control_flow(int n) {
  for (int i = 0; i < n; ++i) {
    if (keys[i] > 2) table[i] = 1000 / keys[i];
  }
}
KEEP int early_exit(int n) {
  for (int i = 0; i < n; ++i) {
    if (keys[i] < 0) return i;
  }
  return -1;
}
// Its absolute value is an instruction on a whole vector, with one lane in use.
KEEP double one_lane(int n) {
  double x = 0;
  for (int i = 0; i < n; ++i) x = fabs(b[i] - x);
  return x;
}
KEEP void vectorised(int n) {
  for (int i = 0; i < n; ++i) a[i] = 2 * b[i];
}

int main(int argc, char** argv) {
  const int n = N * (argc - 1);
  struct Span span = {(unsigned char*)table, n};
  for (int i = 0; i < n; ++i) keys[i] = i * i % 7;
  for (int i = 0; i < n; ++i) b[i] = 1 + keys[i] / 7.0;
  keys[n - 1] = -1;
  double total = one_lane(n) + early_exit(n);
  run_time_check(a + 3, a, b, n - 2);
  call(n);
  control_flow(n);
  vectorised(n);
  const int often = 40000;
  for (int i = strcmp(argv[1], "dependence") == 0 ? often : 1; i > 0; --i) dependence(n);
  for (int i = strcmp(argv[1], "reduction") == 0 ? 2 * often : 1; i > 0; --i) total += reduction(n);
  for (int i = strcmp(argv[1], "aliasing") == 0 ? 2 * often : 1; i > 0; --i) aliasing(&span);
  printf("%g\n", total);
}
