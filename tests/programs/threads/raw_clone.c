// A thread made by clone itself, with a tiny stack and no thread-local storage of its own.
//
// expect child: calls=1 self_flop=N
#include "test.h"

#include <linux/futex.h>

#define N 10000

KEEP int child(void* unused) {
  ADDS(N);
  return 0;
}

int main(void) {
  char* guard = map_pages(2, PROT_READ | PROT_WRITE);
  CHECK(mprotect(guard, kPage, PROT_NONE) == 0);
  const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                    CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  static _Atomic pid_t running;
  const pid_t thread = clone(child, guard + kPage + 256, flags, NULL, &running, NULL, &running);
  CHECK(thread > 0);
  while (running) syscall(SYS_futex, &running, FUTEX_WAIT, thread, NULL);
}
