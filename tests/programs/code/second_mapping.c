// So does code that is written through a second mapping of its memory, or through its file.
//
// expect summary: flop=N*(1+2+3+4+5+6)
#include "generate.h"

#define N 3000

int main(void) {
  const int file = memfd_create("code", 0);
  CHECK(ftruncate(file, kPage) == 0);
  char* code = mmap(NULL, kPage, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  char* alias = mmap(NULL, kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (int flops = 1; flops <= 5; flops++) {
    generate(alias, flops);
    call_generated(code, N, flops);
  }

  char next[64];
  generate(next, 6);
  CHECK(pwrite(file, next, sizeof next, 0) == sizeof next);
  call_generated(code, N, 6);
}
