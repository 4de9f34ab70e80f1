// A program that has used up its descriptors can still start threads and children.
//
// expect work: calls=2 self_flop=2*N
#include "test.h"

#include <sys/resource.h>

#define N 10000

KEEP void* work(void* unused) {
  ADDS(N);
  return NULL;
}

int main(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = 32;
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  while (dup(0) >= 0) continue;

  join(start_thread(work, NULL));
  const pid_t child = fork();
  if (child == 0) _exit(work(NULL) != NULL);
  return status_of(child);
}
