// A signal for a thread reaches that thread; one for the process reaches the one that allows it.
//
// expect on_signal: calls=2*N self_flop=2*N
#include "signals.h"

#include <semaphore.h>

#define N 20

static sem_t handled;
static pthread_t receiver;
static volatile int done;

static void on_signal(int number, siginfo_t* info, void* context) {
  CHECK(pthread_equal(pthread_self(), receiver));
  ADD();
  sem_post(&handled);
}

static void* receive(void* unused) {
  CHECK(is_blocked(SIGUSR1));
  mask(SIG_UNBLOCK, SIGUSR1);
  while (!done) sched_yield();
  return NULL;
}

int main(void) {
  sem_init(&handled, 0, 0);
  handle(SIGUSR1, on_signal, 0);
  handle(SIGUSR2, on_signal, 0);
  mask(SIG_BLOCK, SIGUSR1);
  receiver = start_thread(receive, NULL);
  for (int i = 0; i < N; i++) {
    CHECK(kill(getpid(), SIGUSR1) == 0 && sem_wait(&handled) == 0);
    CHECK(pthread_kill(receiver, SIGUSR2) == 0 && sem_wait(&handled) == 0);
  }
  done = 1;
  join(receiver);
}
