// Plants waits whose lengths the program measures itself, so that they hold on a busy machine.
//
// A late thread stays in its cause until all who are to wait for it have said that they have come,
// and for 40 ms more. Those who wait and the late one each note when they enter their calls.
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define DELAY 0.04

struct plant {
  atomic_int has_started;
  atomic_int waiting;
  double entered[4];
};

static inline double seconds_of(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double now(void) { return seconds_of(CLOCK_MONOTONIC); }
static inline double cpu_time(void) { return seconds_of(CLOCK_THREAD_CPUTIME_ID); }

static inline void come(struct plant* plant, int who) {
  plant->entered[who] = now();
  ++plant->waiting;
}

// These are macros, so that their time is that of the function that uses them. Computing lasts
// for a CPU time, so that it has as many samples on a busy machine.
#define SLEEP(seconds) nanosleep(&(struct timespec){0, (long)((seconds)*1e9)}, NULL)
#define COMPUTE(seconds)                                           \
  for (double until = cpu_time() + (seconds); cpu_time() < until;) \
    for (volatile int step = 0; step < 20000; ++step) continue
#define BE_LATE(how, plant, waiters)                   \
  do {                                                 \
    while ((plant)->waiting < (waiters)) SLEEP(0.001); \
    how(DELAY);                                        \
  } while (0)

// Prints one expected row.
static inline void expect(const char* function, const char* pattern, int who, int late,
                          const char* cause, double seconds) {
  printf("%s %s %d %d %s %f\n", function, pattern, who, late, cause, seconds);
}
