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

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline void come(struct plant* plant, int who) {
  plant->entered[who] = now();
  ++plant->waiting;
}

// These are macros, so that their time is that of the function that uses them.
#define SLEEP(seconds) nanosleep(&(struct timespec){0, (long)((seconds)*1e9)}, NULL)
#define COMPUTE(seconds)                                 \
  for (double until = now() + (seconds); now() < until;) \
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
