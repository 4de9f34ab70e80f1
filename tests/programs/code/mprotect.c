// Code that is replaced between calls to mprotect runs as it now is.
//
// expect module [generated]: self_flop=N*(1+2+3+4+5)
#include "generate.h"

#define N 3000

int main(void) {
  char* code = map_pages(1, PROT_NONE);
  for (int flops = 1; flops <= 5; flops++) {
    CHECK(mprotect(code, kPage, PROT_READ | PROT_WRITE) == 0);
    generate(code, flops);
    CHECK(mprotect(code, kPage, PROT_READ | PROT_EXEC) == 0);
    call_generated(code, N, flops);
  }
}
