// backtrace() finds the program's own frames, also through a signal handler's.
//
// build: gcc -O1 -rdynamic
#include "signals.h"

#include <dlfcn.h>
#include <execinfo.h>

KEEP void print_frames(int number, siginfo_t* info, void* context) {
  void* frames[32];
  const int count = backtrace(frames, 32);
  for (int i = 0; i < count; i++) {
    Dl_info place;
    CHECK(dladdr(frames[i], &place));
    printf("%s+%tx\n", place.dli_fname, (char*)frames[i] - (char*)place.dli_fbase);
  }
}

KEEP void inner(void) {
  print_frames(0, NULL, NULL);
  raise(SIGUSR1);
}

int main(void) {
  handle(SIGUSR1, print_frames, 0);
  inner();
}
