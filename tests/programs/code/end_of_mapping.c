// Code may end on the last byte of its mapping. Code that runs past that faults there.
//
// expect module [generated]: self_flop=2*3
#include "generate.h"
#include "signals.h"

enum { kSize = 3 + 3 * 4 + 5 + 1 };

static char* end;

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(info->si_addr == end && REGISTERS(context)[REG_RIP] == (greg_t)end);
  CHECK(REGISTERS(context)[REG_RAX] == 3);
  _exit(0);
}

int main(void) {
  end = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC) + kPage;
  CHECK(mprotect(end, kPage, PROT_NONE) == 0);
  generate(end - kSize, 3);
  call_generated(end - kSize, 1, 3);

  handle(SIGSEGV, on_fault, 0);
  end[-1] = 0x90;  // a nop for the ret
  call_generated(end - kSize, 1, 3);
  return 1;
}
