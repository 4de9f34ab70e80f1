// What the examples share. Each is a slow program and its fixed twin, which prints the same number.
// The lines `RULE slow:` and `RULE fixed:` at its top say how to build the two.
#pragma once

#include <stdio.h>
#include <stdlib.h>

// Keeps a kernel apart from its caller, as if it were in a file of its own.
#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

// How often to run the kernel: `usual` times the program's argument, if it has one.
static inline long repeats(int argc, char** argv, double usual) {
  return (long)(usual * (argc > 1 ? atof(argv[1]) : 1));
}

static inline void fill(double* values, int count) {
  for (int i = 0; i < count; ++i) values[i] = 1 + i % 7 / 8.0;
}

static inline int print(double result) { return printf("%.4g\n", result) < 0; }
