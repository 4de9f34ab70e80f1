// The kernel still releases the robust mutex of a thread that ends while holding it.
#include "test.h"

static pthread_mutex_t mutex;

static void* lock_and_leave(void* unused) {
  CHECK(pthread_mutex_lock(&mutex) == 0);
  return NULL;
}

int main(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
  join(start_thread(lock_and_leave, NULL));
  CHECK(pthread_mutex_trylock(&mutex) == EOWNERDEAD);
}
