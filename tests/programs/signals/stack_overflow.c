// A program can catch the overflow of its main stack and of a thread's, and go on.
//
// build: gcc -O1
// expect descend: self_flop=levels
// expect overflow > afterwards: calls=2 self_flop=2
#include "signals.h"

#include <sys/resource.h>

static sigjmp_buf landing;
static volatile long levels;

static void on_fault(int number, siginfo_t* info, void* context) { siglongjmp(landing, 1); }

KEEP void descend(void) {
  volatile char frame[200];
  frame[0] = 0;
  ADD();
  if (++levels) descend();
  frame[1] = frame[0];
}

KEEP void afterwards(void) { ADD(); }

KEEP void* overflow(void* unused) {
  use_alternate_stack(0);
  if (sigsetjmp(landing, 1) == 0) descend();
  afterwards();
  return NULL;
}

int main(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  if (limit.rlim_cur > 8 << 20) limit.rlim_cur = 8 << 20;
  CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);

  handle(SIGSEGV, on_fault, SA_ONSTACK);
  overflow(NULL);
  CHECK(levels > 1000 && levels * 200 < (long)limit.rlim_cur);
  join(start_thread(overflow, NULL));
  REPORT(levels);
}
