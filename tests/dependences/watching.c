// Loops that are long or odd enough to show how much was watched. The argument chooses one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test.h"

#ifndef LONG
#define LONG 3000000
#endif
double x[LONG], y[LONG];
int rare;

KEEP void copy(int n) {
  for (int i = 0; i < n; ++i) y[i] = 2 * x[i];  // @copy
}
KEEP void sweeps(int n, int count) {
  for (int t = 0; t < count; ++t) copy(n);  // @sweeps
}
KEEP void distant(int n) {
  for (int i = 0; i < n / 2 + 5; ++i) x[i + n / 2 - 5] = 0.5 * x[i] + 1;  // @distant
}
KEEP void once(int n) {
  for (int i = 0; i < n; ++i) {  // @once
    y[i] = x[i];
    if (i == n - 9) x[i + 2] = rare;
  }
}
KEEP void kernel_calls(int n) {
  for (int i = 0; i < n; ++i) y[i] = getpid();  // @kernel
}
KEEP void extended(int n) {
  long double sum = 1;
  for (int i = 0; i < n; ++i) y[i] = (double)(sum = sum * 0.5L + x[i]);  // @extended
}

int main(int argc, char** argv) {
  const int one = argc - 1;
  if (strcmp(argv[1], "short") == 0) {
    sweeps(5000 * one, 20 * one);
    once(50000 * one);
    kernel_calls(100 * one);
    extended(100 * one);
  } else {
    sweeps(LONG * one, 3 * one);
    distant(LONG * one);
    once(LONG * one);
  }
  printf("%g\n", y[1]);
}
