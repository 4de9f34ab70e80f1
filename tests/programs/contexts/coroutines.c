// Coroutines on stacks of their own keep their contexts across swapcontext.
//
// build: gcc -O2 {-pie|-static}
// expect light > step: calls=N self_flop=N
// expect heavy > step: calls=N self_flop=3*N
// expect main > between: calls=N self_flop=N
// expect between: contexts=1
#include "test.h"

#include <ucontext.h>

#define N 3000

static ucontext_t scheduler, coroutines[2];

// The work is done after the coroutine was resumed.
KEEP void step(int self, long count) {
  swapcontext(&coroutines[self], &scheduler);
  ADDS(count);
}

KEEP void light(void) {
  for (int i = 0; i < N; i++) step(0, 1);
}

KEEP void heavy(void) {
  for (int i = 0; i < N; i++) step(1, 3);
}

KEEP void between(void) { ADD(); }

static void start(ucontext_t* coroutine, void (*body)(void)) {
  getcontext(coroutine);
  coroutine->uc_stack = (stack_t){map_pages(16, PROT_READ | PROT_WRITE), 0, 16 * kPage};
  coroutine->uc_link = &scheduler;
  makecontext(coroutine, body, 0);
  swapcontext(&scheduler, coroutine);
}

int main(void) {
  start(&coroutines[0], light);
  start(&coroutines[1], heavy);
  for (int i = 0; i < N; i++) {
    swapcontext(&scheduler, &coroutines[0]);
    between();
    swapcontext(&scheduler, &coroutines[1]);
  }
}
