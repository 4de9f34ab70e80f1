// Shorthand for the programs that handle signals.
#pragma once

#include "test.h"

#define REGISTERS(context) (((ucontext_t*)(context))->uc_mcontext.gregs)

static inline void handle(int number, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  CHECK(sigaction(number, &action, NULL) == 0);
}

static inline sigset_t set_of(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

// `how` is SIG_BLOCK or SIG_UNBLOCK.
static inline void mask(int how, int number) {
  sigset_t set = set_of(number);
  CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int number) {
  sigset_t set;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
  return sigismember(&set, number);
}

// Starts an interval timer, or with 0 stops it.
static inline void tick_every(int timer, long microseconds) {
  struct itimerval interval = {{0, microseconds}, {0, microseconds}};
  CHECK(setitimer((__itimer_which_t)timer, &interval, NULL) == 0);
}

static inline stack_t use_alternate_stack(int flags) {
  stack_t stack = {map_pages(16, PROT_READ | PROT_WRITE), flags, 16 * kPage};
  CHECK(sigaltstack(&stack, NULL) == 0);
  return stack;
}
