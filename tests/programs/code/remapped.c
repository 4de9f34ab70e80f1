// So does code that takes another's address by munmap, MAP_FIXED or mremap.
//
// expect module [generated]: self_flop=N*(1+2+3+4)
#include "generate.h"

#define N 3000

static char* place(char* address, int flags, int flops) {
  char* code = mmap(address, kPage, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  CHECK(code != MAP_FAILED);
  generate(code, flops);
  CHECK(mprotect(code, kPage, PROT_READ | PROT_EXEC) == 0);
  return code;
}

int main(void) {
  char* code = place(NULL, 0, 1);
  call_generated(code, N, 1);

  CHECK(munmap(code, kPage) == 0);
  call_generated(place(code, MAP_FIXED_NOREPLACE, 2), N, 2);
  call_generated(place(code, MAP_FIXED, 3), N, 3);

  CHECK(mremap(place(NULL, 0, 4), kPage, kPage, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
  call_generated(code, N, 4);
}
