// Plants one wait of each kind between two threads of OpenMP, and prints what it has planted.
#include <omp.h>

#include "eaves.h"
#include "planted.h"

static struct plant plants[8];
static struct plant* plant = plants;
static volatile int sink;

KEEP void computes(int waiters) { BE_LATE(COMPUTE, plant, waiters); }
KEEP void sleeps(int waiters) { BE_LATE(SLEEP, plant, waiters); }

// The early thread comes only once the late one has started, which on a busy machine can take
// longer than the planted delay.
static void enter(int late, void (*cause)(int)) {
  const int thread = omp_get_thread_num();
  if (thread == late) plant->has_started = 1, cause(1);
  while (!plant->has_started) SLEEP(0.001);
  come(plant, thread);
}

static void report(const char* function, const char* pattern, int late, const char* cause) {
  expect(function, pattern, 1 - late, late, cause, plant->entered[late] - plant->entered[1 - late]);
  ++plant;
}

KEEP void region_end(void) {
#pragma omp parallel
  enter(1, computes);
  ++sink;
}

KEEP void worker_at_region_end(void) {
#pragma omp parallel
  enter(0, sleeps);
  ++sink;
}

KEEP void barrier(void) {
#pragma omp parallel
  {
    enter(0, computes);
#pragma omp barrier
    ++sink;
  }
  ++sink;
}

KEEP void critical(void) {
  static atomic_int is_held;
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    while (thread == 0 && !is_held) SLEEP(0.001);
    if (thread == 0) come(plant, 0);
#pragma omp critical
    {
      is_held = 1;
      if (thread == 1) computes(1);
      if (thread == 0) plant->entered[1] = now();
    }
  }
  ++sink;
}

KEEP void lock(void) {
  omp_lock_t held;
  omp_init_lock(&held);
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    if (thread == 0) omp_set_lock(&held);
#pragma omp barrier
    if (thread == 0) sleeps(1);
    if (thread == 1) come(plant, 1), omp_set_lock(&held), plant->entered[0] = now();
    omp_unset_lock(&held);
  }
  ++sink;
}

KEEP void serial(void) {
  plant->entered[1] = now();
  computes(0);
  computes(0);
  plant->entered[0] = now();
#pragma omp parallel
  ++sink;
  ++sink;
}

// The tasks run at the end of the region, where their time is no waiting.
KEEP void tasks(void) {
#pragma omp parallel
#pragma omp single nowait
  for (int task = 0; task < 20; ++task) {
#pragma omp task
    SLEEP(0.01);
  }
  ++sink;
}

// Prints the length of a region, each thread's work in there, and the part that is serial.
KEEP void uneven(void) {
  double work[2];
  eaves_begin("uneven");
  const double begin = now();
  SLEEP(0.1);
  const double alone = now() - begin;
#pragma omp parallel
  {
    const double start = now();
    SLEEP(0.1 + 0.2 * omp_get_thread_num());
    work[omp_get_thread_num()] = now() - start;
  }
  const double length = now() - begin;
  eaves_end("uneven");
  printf("times %f %f %f %f\n", length, alone + work[0], work[1], alone);
}

#define PLANT(function, ...) (function(), report(#function, __VA_ARGS__))

int main(void) {
  omp_set_num_threads(2);
  PLANT(region_end, "barrier", 1, "computes");
  PLANT(worker_at_region_end, "barrier", 0, "sleeps");
  PLANT(barrier, "barrier", 0, "computes");
  PLANT(critical, "lock", 1, "computes");
  PLANT(lock, "lock", 0, "sleeps");
  PLANT(serial, "serial", 0, "computes");
  tasks();
  uneven();
}
