// What the workloads share. Each takes a number of repeats as its argument, and prints the CPU time
// that its kernel took by its own clock, and a result that depends on all of the work.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Keeps a function whole and its calls real, however much the compiler knows about its callers.
#define KERNEL __attribute__((noipa))

static inline long repeats_from(int argc, char** argv) {
  const long repeats = argc > 1 ? atol(argv[1]) : 0;
  if (repeats < 1) {
    fprintf(stderr, "usage: %s REPEATS\n", argv[0]);
    exit(2);
  }
  return repeats;
}

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double cpu_seconds(void) { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

// Says that `function` and its callees have run since cpu_seconds() was `start`.
static inline void print_clock(const char* function, double start) {
  printf("clock %s %.6f\n", function, cpu_seconds() - start);
}

static inline void print_result(double value) { printf("result %.9g\n", value); }

// The same sequence in every run.
static inline uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

// Numbers from 0 to 1, aligned to a cache line.
static inline double* random_doubles(size_t count) {
  double* values = (double*)aligned_alloc(64, (count + 7) / 8 * 64);
  for (size_t i = 0; i < count; ++i) values[i] = next_random() / 4294967296.0;
  return values;
}

static inline double sum_of(const double* values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += values[i];
  return sum;
}
