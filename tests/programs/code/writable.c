// So does code in memory that is both writable and executable, also when the kernel writes it.
//
// expect module [generated]: self_flop=N*(1+2+3+4+5+6)
#include "generate.h"

#define N 3000

int main(void) {
  char* code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int flops = 1; flops <= 5; flops++) {
    generate(code, flops);
    call_generated(code, N, flops);
  }

  int ends[2];
  char next[64];
  generate(next, 6);
  CHECK(pipe(ends) == 0 && write(ends[1], next, sizeof next) == sizeof next);
  CHECK(read(ends[0], code, sizeof next) == sizeof next);
  call_generated(code, N, 6);
}
