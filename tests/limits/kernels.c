// Loops whose limit follows from their instructions on any x86-64 CPU. The first argument names
// one.
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define KERNEL __attribute__((noipa))

enum { size = 1000 };
static double x[size + 1], y[size];
static int next[size];

KERNEL void product(void) {
  double p = 1;
  for (int i = 0; i < size; ++i) {
    y[i] = 2;
    p = p * x[i] * x[i] * x[i];  // @chain
  }
  y[0] = p;
}

// Only the addresses tell that `to` is one element ahead of `from`.
KERNEL void shifted(double* to, const double* from, double a) {
  for (int i = 0; i < size; ++i) to[i] = from[i] * a * a;
}

KERNEL void quotients(double divisor) {
  for (int i = 0; i < size; ++i) y[i] = x[i] / divisor;
}

KERNEL void reciprocals(void) {
  for (int i = 0; i < size; ++i) y[i] = 3 / x[i];
}

KERNEL int chase(int at) {
  for (int i = 0; i < size; ++i) at = next[next[at]];
  return at;
}

// The sums of different rows overlap, so their chains do not limit it.
KERNEL void short_sums(int length) {
  for (int row = 0; row < size - length; ++row) {
    double sum = 0;
    for (int i = 0; i < length; ++i) sum = sum * x[row + i] + 1;
    y[row] = sum;
  }
}

// With selects, each comparison would wait for the loads that the one before has chosen.
KERNEL void merge(const int* a, const int* b) {
  for (int i = 0; i < size / 2; ++i) {
    if (*a < *b) {
      __asm__ volatile("add $4, %0" : "+r"(a));
    } else {
      __asm__ volatile("sub $-4, %0" : "+r"(b));
    }
  }
}

// Here the comparisons would not wait for each other.
KERNEL int count_odd(void) {
  int count = 0;
  for (int i = 0; i < size; ++i) {
    if (next[i] % 2 != 0) __asm__ volatile("inc %0" : "+r"(count));
  }
  return count;
}

KERNEL void extended(void) {
  long double sum = 0;
  for (int i = 0; i < size; ++i) sum += x[i];
  y[0] = (double)sum;
}

// A copy that kept the system call would write to the descriptor too.
KERNEL void writes(void) {
  for (int i = 0; i < 20; ++i) {
    long result = SYS_write;
    __asm__ volatile("syscall" : "+a"(result) : "D"(1), "S"("."), "d"(1) : "rcx", "r11");
  }
}

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "";
  for (int i = 0; i < size; ++i) {
    x[i] = 1;
    next[i] = (i + 7) % size;
  }
  for (int left = argc > 2 ? atoi(argv[2]) : 0; left > 0; --left) {
    if (!strcmp(name, "product")) product();
    if (!strcmp(name, "recurrence")) shifted(x + 1, x, 1);
    if (!strcmp(name, "apart")) shifted(y, x, 1);
    if (!strcmp(name, "quotients")) quotients(3);
    if (!strcmp(name, "reciprocals")) reciprocals();
    if (!strcmp(name, "chase")) chase(0);
    if (!strcmp(name, "short_sums")) short_sums(3);
    if (!strcmp(name, "merge")) merge(next, next + 1);
    if (!strcmp(name, "count_odd")) count_odd();
    if (!strcmp(name, "extended")) extended();
    if (!strcmp(name, "writes")) writes();
  }
  return 0;
}
