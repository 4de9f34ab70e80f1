// Kernels whose mispredictions, misses and page faults follow from arithmetic. The first argument
// names a group of them, and the second says how often each runs.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test.h"

enum { coins = 1 << 18, lines = 1 << 17, rows = 256, page = 4096, pages = 4096, turn = 1000 };

struct Line {
  long next, rest[7];
} __attribute__((aligned(64)));

static unsigned char fair[coins], biased[coins], periodic[coins], trips[coins];
static struct Line ring[lines];
static int order[lines];
static char aligned[rows][page], padded[rows][page + 64], narrow[rows][page / 2];

#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

#define BRANCH_ON(coin)               \
  KEEP long branch_on_##coin(void) {  \
    long heads = 0;                   \
    for (int i = 0; i < coins; ++i) { \
      if (coin[i]) {                  \
        OPAQUE(heads);                \
        ++heads;                      \
      }                               \
    }                                 \
    return heads;                     \
  }
BRANCH_ON(fair)
BRANCH_ON(biased)
BRANCH_ON(periodic)

#define SHORT_LOOPS(name, count)          \
  KEEP void name(void) {                  \
    for (int i = 0; i < coins / 8; ++i) { \
      int left = (count);                 \
      do OPAQUE(left);                    \
      while (--left > 0);                 \
    }                                     \
  }
SHORT_LOOPS(varying_trips, trips[i])
SHORT_LOOPS(fixed_trips, 9)

KEEP long chase(void) {
  long at = 0;
  for (int i = 0; i < lines; ++i) at = ring[at].next;
  return at;
}

KEEP long look_up(void) {
  long sum = 0;
  for (int i = 0; i < lines; ++i) sum += ring[order[i]].next;
  return sum;
}

KEEP long stream(void) {
  long sum = 0;
  for (int i = 0; i < lines; ++i) sum += ring[i].next;
  return sum;
}

#define COLUMNS_OF(matrix)                                \
  KEEP long columns_of_##matrix(void) {                   \
    long sum = 0;                                         \
    for (int j = 0; j < 1024; ++j)                        \
      for (int i = 0; i < rows; ++i) sum += matrix[i][j]; \
    return sum;                                           \
  }
COLUMNS_OF(aligned)
COLUMNS_OF(padded)
COLUMNS_OF(narrow)

KEEP void touch(volatile char* block) {
  for (long i = 0; i < pages; ++i) block[i * page] = 1;
}

KEEP void fault(void) {
  const size_t bytes = (size_t)pages * page;
  char* block = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);  // @mapping
  madvise(block, bytes, MADV_NOHUGEPAGE);
  touch(block);
  munmap(block, bytes);
}

KEEP void compute(void) { ADDS(2000000); }

// Two threads take turns, so that they share their lines on any number of free cores.
static volatile long neighbours[2] __attribute__((aligned(64)));
static volatile long apart[2][16] __attribute__((aligned(64)));
static volatile long common[8] __attribute__((aligned(64)));
static sem_t turns[2];
static long repeats;

#define COUNT_IN(name)                                \
  KEEP void count_in_##name(volatile long* counter) { \
    for (int i = 0; i < turn; ++i) ++*counter;        \
  }
COUNT_IN(neighbours)
COUNT_IN(apart)
COUNT_IN(common)

static void* take_turns(void* second) {
  const int own = second != NULL;
  for (long left = repeats; left > 0; --left) {
    sem_wait(&turns[own]);
    count_in_neighbours(&neighbours[own]);
    count_in_apart(apart[own]);
    count_in_common(common);
    sem_post(&turns[1 - own]);
  }
  return NULL;
}

static void run_branches(void) {
  for (int i = 0; i < coins; ++i) {
    fair[i] = lrand48() % 2;
    biased[i] = lrand48() % 10 == 0;
    periodic[i] = i % 7 < 3;
    trips[i] = 1 + lrand48() % 16;
  }
  for (long left = repeats; left > 0; --left) {
    branch_on_fair();
    branch_on_biased();
    branch_on_periodic();
    varying_trips();
    fixed_trips();
  }
}

static void run_misses(void) {
  // Sattolo's shuffle gives one cycle through all lines.
  for (int i = 0; i < lines; ++i) order[i] = i;
  for (int i = lines - 1; i > 0; --i) {
    const int other = (int)(lrand48() % i), moved = order[i];
    order[i] = order[other];
    order[other] = moved;
  }
  for (int i = 0; i < lines; ++i) ring[i].next = order[i];
  for (long left = repeats; left > 0; --left) chase();
  for (long left = repeats; left > 0; --left) look_up();
  for (long left = repeats; left > 0; --left) stream();
  for (long left = repeats; left > 0; --left) columns_of_aligned();
  for (long left = repeats; left > 0; --left) columns_of_padded();
  for (long left = repeats; left > 0; --left) columns_of_narrow();
}

static void run_kernel(void) {
  const int zeros = open("/dev/zero", O_RDONLY);
  for (long left = repeats; left > 0; --left) {
    fault();
    compute();
    for (int i = 0; i < 8; ++i) repeats += read(zeros, ring, sizeof ring) < 0;
  }
}

static void run_sharing(void) {
  pthread_t second;
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  pthread_create(&second, NULL, take_turns, &second);
  take_turns(NULL);
  pthread_join(second, NULL);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  repeats = strtol(argv[2], NULL, 10);
  // The arrays must not look constant to the compiler.
  __asm__ volatile("" ::"r"(aligned), "r"(padded), "r"(narrow) : "memory");
  if (strcmp(argv[1], "branches") == 0) run_branches();
  if (strcmp(argv[1], "misses") == 0) run_misses();
  if (strcmp(argv[1], "kernel") == 0) run_kernel();
  if (strcmp(argv[1], "sharing") == 0) run_sharing();
  return 0;
}
