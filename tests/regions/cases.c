// One use of markers for each argument. test_regions.py has the expected counts.
#include <eaves.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define KEPT static __attribute__((noipa))

KEPT void nested(void) {
  eaves_begin("outer");
  solve(1);
  for (int i = 0; i < 20000; i++) {
    eaves_begin("inner");
    solve(10);
    eaves_end("inner");
    ADD(2);
  }
  eaves_end("outer");
  eaves_begin("inner");
  solve(7);
  eaves_end("inner");
}

KEPT void overlapping(void) {
  eaves_begin("a");
  solve(1);
  eaves_begin("b");
  solve(10);
  eaves_end("a");
  solve(100);
  eaves_end("b");
  solve(1000);
}

KEPT void unbalanced(void) {
  eaves_end("ghost");
  eaves_begin(NULL);
  eaves_begin("");
  solve(1);
  eaves_begin("open");
  solve(10);
}

KEPT void many(void) {
  for (int i = 0; i < 1100; i++) {
    char name[16];
    sprintf(name, "r%d", i);
    eaves_begin(name);
    solve(1);
    eaves_end(name);
  }
}

KEPT void odd_names(void) {
  char name[1000] = {0};
  memset(name, 'x', sizeof name - 1);
  const char* names[] = {name, "two\nlines; \"\\\xff"};
  for (int i = 0; i < 2; i++) {
    eaves_begin(names[i]);
    solve(5);
    eaves_end(names[i]);
  }
}

KEPT void ping(int depth);
KEPT void pong(int depth) {
  ping(depth);
  ADD(1);
}
// The region begins deep in a mutual recursion, and lasts while that returns.
KEPT void ping(int depth) {
  if (depth == 0) eaves_begin("return");
  if (depth != 0) pong(depth - 1);
  ADD(1);
}
KEPT void descend(int depth) {
  eaves_begin("descend");
  solve(1);
  if (depth != 0) descend(depth - 1);
  eaves_end("descend");
}
KEPT void recursive(void) {
  for (int i = 0; i < 200; i++) {
    ping(50);
    eaves_end("return");
  }
  descend(99);
  solve(1000);
}

static jmp_buf escape;
KEPT void on_signal(int number) { solve(number == SIGUSR1 ? 10 : 0); }
KEPT void leap(void) {
  eaves_begin("leap");
  raise(SIGUSR1);
  longjmp(escape, 1);
}
KEPT void leaping(void) {
  signal(SIGUSR1, on_signal);
  if (setjmp(escape) == 0) leap();
  solve(100);
  eaves_end("leap");
  raise(SIGUSR1);
}

KEPT void parallel(long n) {
#pragma omp parallel num_threads(3)
  solve(n);
}
KEPT void openmp(void) {
  eaves_begin("first");
  parallel(1);
  eaves_end("first");
  for (int i = 0; i < 5; i++) {
    eaves_begin("opened");
    parallel(1000);
    eaves_end("opened");
    eaves_pause();
    parallel(77);
    eaves_resume();
#pragma omp parallel num_threads(3)
    {
      eaves_begin("each");
      solve(10);
      eaves_end("each");
    }
  }
  parallel(100000);
}

// The worker spins between its turns, so nothing but a halt can tell it of a marker.
static atomic_long order;
KEPT void* serve(void* unused) {
  for (long n; (n = order) >= 0;) {
    if (n == 0) continue;
    solve(n);
    order = 0;
  }
  return unused;
}
KEPT void delegate(long n) {
  for (order = n; order > 0;) usleep(100);
}
KEPT void pool(void) {
  pthread_t worker;
  eaves_begin("start");
  pthread_create(&worker, NULL, serve, NULL);
  delegate(1);
  eaves_end("start");
  for (int i = 0; i < 5; i++) {
    delegate(10000);
    eaves_pause();
    delegate(7777);
    eaves_resume();
  }
  order = -1;
  pthread_join(worker, NULL);
}

KEPT void run_child(void) {
  if (fork() == 0) {
    solve(10);
    execl("/proc/self/exe", "cases", "child", NULL);
  }
  wait(NULL);
}
KEPT void child(void) { solve(100); }
KEPT void children(void) {
  eaves_begin("family");
  run_child();
  eaves_end("family");
  eaves_pause();
  run_child();
  eaves_resume();
  solve(1);
}

static inline __attribute__((always_inline)) void kernel(void) {
  ADD(100);  // in the kernel
  solve(1000);
}
KEPT void inlined(void) {
  ADD(1);  // outside the kernel
  solve(10);
  kernel();
  tidy(10000);
}

#define CASE(function) \
  if (strcmp(arguments[1], #function) == 0) function()

int main(int count, char** arguments) {
  if (count != 2) return 2;
  CASE(nested);
  CASE(overlapping);
  CASE(unbalanced);
  CASE(many);
  CASE(odd_names);
  CASE(recursive);
  CASE(leaping);
  CASE(openmp);
  CASE(pool);
  CASE(child);
  CASE(children);
  CASE(inlined);
  return 0;
}
