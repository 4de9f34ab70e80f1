// A string instruction that faults on the way and is resumed moves each byte once.
//
// expect fill: self_instructions=3 self_bytes=PAGES*4096+8
#include "signals.h"

#define PAGES 8

void fill(char* start, long bytes);
__asm__(ASM_FUNCTION(fill) R"(
        mov rcx, rsi
        rep stosb
        ret
)" ASM_END(fill));

static char* end;

static void on_fault(int number, siginfo_t* info, void* context) {
  CHECK(REGISTERS(context)[REG_RDI] + REGISTERS(context)[REG_RCX] == (greg_t)end);
  CHECK(mprotect((void*)((uintptr_t)info->si_addr & -kPage), kPage, PROT_WRITE) == 0);
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  char* start = map_pages(PAGES, PROT_NONE);
  end = start + PAGES * kPage;
  fill(start, PAGES * kPage);
}
