// Code that resembles what the rules look for, one case to each first argument.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa))

enum { size = 1024, many = 1 << 18 };
static double x[2 * size], y[size], large[many];
static int order[many];

KERNEL void divide(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < size; ++i) y[i] = y[i] / x[round % size];
  }
}

KERNEL unsigned modulo(unsigned count, unsigned divisor) {
  unsigned sum = 0;
  for (unsigned i = 0; i < count; ++i) sum += i % divisor;
  return sum;
}

// No register is spilt: the array is on the stack because it is indexed by data.
KERNEL long histogram(long count) {
  long bins[16] = {0};
  for (long i = 0; i < count; ++i) bins[order[i % size] & 15] += i;
  return bins[3];
}

// A stride of two, in data that stay in L1.
KERNEL void every_other(void) {
  for (int i = 0; i < size / 2; ++i) x[2 * i] += 1;
}

KERNEL double indirect(void) {
  double sum = 0;
  for (int i = 0; i < many; ++i) sum += large[order[i]];
  return sum;
}

// The misses are those of the chain of links, and not of the stride beside it.
KERNEL long chase_and_stride(long count) {
  enum { links = 1 << 23 };
  static int next[links];
  for (long i = 0; i < links; ++i) next[i] = (int)((i * 1664525 + 1013904223) % links);
  int at = 0;
  for (long i = 0; i < count; ++i) {
    at = next[at];
    x[i * 4 % size] = at;
  }
  return at;
}

static void* work(void* rounds) {
  divide(*(int*)rounds);
  return NULL;
}

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "";
  for (int i = 0; i < 2 * size; ++i) x[i] = 1;
  for (int i = 0; i < many; ++i) order[i] = (int)((long)i * i % 1000003 * 7919 % many);
  if (!strcmp(name, "library")) {
    divide(20);
    for (int i = 0; i < 4; ++i) qsort(order, many, sizeof *order, compare);
    for (int i = 0; i < 200000; ++i) snprintf((char*)large, 99, "%f", i / 3.0);
  } else if (!strcmp(name, "ranked")) {
    divide(30000);
    printf("%u\n", modulo(200000000, argc + 5));
  } else if (!strcmp(name, "histogram")) {
    printf("%ld\n", histogram(100000000));
  } else if (!strcmp(name, "in-cache")) {
    for (int i = 0; i < 200000; ++i) every_other();
  } else if (!strcmp(name, "indirect")) {
    for (int i = 0; i < 300; ++i) y[0] += indirect();
  } else if (!strcmp(name, "chase")) {
    printf("%ld\n", chase_and_stride(4000000));
  } else if (!strcmp(name, "one-by-one")) {
    for (int rounds = 10000; rounds < 100000; rounds *= 6) {
      pthread_t thread;
      pthread_create(&thread, NULL, work, &rounds);
      pthread_join(thread, NULL);
    }
  }
  return 0;
}
