// A coroutine that two threads resume in turn keeps its context and loses no count.
//
// expect body > step: calls=N self_flop=10*N
// expect worker > between: calls=N self_flop=N
// expect summary: flop=11*N
#include "test.h"

#include <semaphore.h>
#include <ucontext.h>

#define N 200

static ucontext_t coroutine, *resumer;
static sem_t turns[2];

KEEP void step(void) {
  ADDS(5);
  swapcontext(&coroutine, resumer);
  ADDS(5);
}

KEEP void body(void) {
  for (int i = 0; i < N; i++) step();
  setcontext(resumer);
}

KEEP void between(void) { ADD(); }

KEEP void resume(void) {
  ucontext_t here;
  resumer = &here;
  swapcontext(&here, &coroutine);
}

KEEP void* worker(void* argument) {
  const long self = (long)argument;
  for (int i = 0; i < N / 2; i++) {
    CHECK(sem_wait(&turns[self]) == 0);
    resume();
    between();
    sem_post(&turns[1 - self]);
  }
  return NULL;
}

int main(void) {
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){map_pages(16, PROT_READ | PROT_WRITE), 0, 16 * kPage};
  makecontext(&coroutine, body, 0);
  resume();
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  pthread_t first = start_thread(worker, (void*)0), second = start_thread(worker, (void*)1);
  join(first);
  join(second);
}
