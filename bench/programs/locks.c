// Takes a lock of OpenMP millions of times, and prints the seconds that all threads spent in
// getting it, by the time-stamp counter. Usage: locks critical|lock|barriers STEPS
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

#define KERNEL __attribute__((noinline))

static unsigned long state;
static omp_lock_t lock;

static inline long ticks(void) {
  _mm_lfence();
  const long now = (long)__rdtsc();
  _mm_lfence();
  return now;
}

KERNEL static unsigned long outside(unsigned long value) {
  for (int i = 0; i < 60; ++i) value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return value;
}

KERNEL static void inside(unsigned long value) {
  for (int i = 0; i < 120; ++i) state = (state ^ value >> 31) * 0x9e3779b97f4a7c15;
}

// Each of these makes one step, and returns the ticks that it took to get the lock.
static long by_critical(long step) {
  const unsigned long value = outside(step);
  long waited = -ticks();
#pragma omp critical
  {
    waited += ticks();
    inside(value);
  }
  return waited;
}

static long by_lock(long step) {
  const unsigned long value = outside(step);
  long waited = -ticks();
  omp_set_lock(&lock);
  waited += ticks();
  inside(value);
  omp_unset_lock(&lock);
  return waited;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  long (*const make_step)(long) = strcmp(argv[1], "lock") == 0 ? by_lock : by_critical;
  const long steps = atol(argv[2]), between_barriers = strcmp(argv[1], "barriers") ? steps : 200;
  omp_init_lock(&lock);
  const double start = omp_get_wtime();
  const long first_tick = ticks();
  long waited = 0;
#pragma omp parallel reduction(+ : waited)
  for (long done = 0; done < steps; done += between_barriers) {
#pragma omp for
    for (long step = 0; step < between_barriers; ++step) waited += make_step(done + step);
  }
  const double seconds = omp_get_wtime() - start;
  printf("seconds %f, getting the lock %f\n", seconds, seconds * waited / (ticks() - first_tick));
}
