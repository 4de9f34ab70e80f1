// What the C and C++ test programs share. Include it first.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kPage = 4096 };

// A function that stays as written: not inlined, cloned or merged with a twin.
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

// One FLOP, whatever the compiler and its flags.
#define ADD()                                                   \
  do {                                                          \
    double sum_ = 0;                                            \
    __asm__ volatile("addsd %0, %0" : "+x"(sum_) : : "memory"); \
  } while (0)

// `count` FLOPs, at least one, in a loop of that many iterations that touches no memory.
#define ADDS(count)                                                                             \
  do {                                                                                          \
    double sum_ = 0;                                                                            \
    long left_ = (count);                                                                       \
    __asm__ volatile("1: addsd %0, %0; dec %1; jnz 1b" : "+x"(sum_), "+r"(left_) : : "memory"); \
  } while (0)

// Computes in the enclosing function until this thread has used that much more CPU time.
#define BURN_MS(milliseconds) \
  for (long end_ = cpu_ns() + (milliseconds)*1000000L; cpu_ns() < end_;) ADDS(100000)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

// Tells the header's expectations a number that differs from run to run.
#define REPORT(variable) fprintf(stderr, "%s=%ld\n", #variable, (long)(variable))

// Opens and closes a function in a file-scope assembly string, in Intel syntax.
#define ASM_FUNCTION(name)                                                         \
  ".pushsection .text; .intel_syntax noprefix; .type " #name ", @function; " #name \
  ": .cfi_startproc\n"
#define ASM_END(name) "\n.cfi_endproc; .size " #name ", . - " #name "; .att_syntax; .popsection"

__attribute__((noreturn)) static inline void check_failed(const char* file, int line,
                                                          const char* condition) {
  fprintf(stderr, "%s:%d: failed: %s (errno %d)\n", file, line, condition, errno);
  _exit(99);
}

static inline long cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline char* map_pages(size_t pages, int protection) {
  void* start = mmap(NULL, pages * kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  return (char*)start;
}

static inline pthread_t start_thread(void* (*body)(void*), void* argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static inline void* join(pthread_t thread) {
  void* result;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

// Waits for a child, and returns its status as a shell would give it.
static inline int status_of(pid_t child) {
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
