// A handler moves a hot loop's index, so the trip count cannot be told from where the index ends.
//
// expect loop in sweep: calls=1 iterations=(PAGES-1)*512 self_flop=(PAGES-1)*512
#include "signals.h"

#define PAGES 100

void sweep(const char* start, const char* end);
__asm__(ASM_FUNCTION(sweep) R"(
1:      addsd xmm0, [rdi]
        add rdi, 8
        cmp rdi, rsi
        jne 1b
        ret
)" ASM_END(sweep));

static void skip_page(int number, siginfo_t* info, void* context) {
  REGISTERS(context)[REG_RDI] += kPage;
}

int main(void) {
  handle(SIGSEGV, skip_page, 0);
  char* start = map_pages(PAGES, PROT_READ);
  CHECK(mprotect(start + PAGES / 2 * kPage, kPage, PROT_NONE) == 0);
  sweep(start, start + PAGES * kPage);
}
