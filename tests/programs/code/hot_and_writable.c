// Hot code in writable memory is optimised, and is still seen to change: by a store, by the kernel
// through a nested pointer, after the same protection was set again, after a move, and in a child.
//
// expect module [generated]: self_flop=N*(1+2+3+4+5+6)
#include "generate.h"

#include <sys/uio.h>

#define N 70000
enum { kAll = PROT_READ | PROT_WRITE | PROT_EXEC };

int main(void) {
  char* code = map_pages(3, kAll) + kPage;
  generate(code, 1);
  call_generated(code, N, 1);
  generate(code, 2);
  call_generated(code, N, 2);

  int ends[2];
  char next[64];
  generate(next, 3);
  CHECK(pipe(ends) == 0 && write(ends[1], next, sizeof next) == sizeof next);
  CHECK(readv(ends[0], &(struct iovec){code, sizeof next}, 1) == sizeof next);
  call_generated(code, N, 3);

  CHECK(mprotect(code, kPage, kAll) == 0);
  generate(code, 4);
  call_generated(code, N, 4);

  code =
      mremap(code - kPage, 3 * kPage, 3 * kPage, MREMAP_MAYMOVE | MREMAP_FIXED, map_pages(3, kAll));
  CHECK(code != MAP_FAILED);
  generate(code += kPage, 5);
  call_generated(code, N, 5);

  const pid_t child = fork();
  if (child != 0) return status_of(child);
  generate(code, 6);
  call_generated(code, N, 6);
}
