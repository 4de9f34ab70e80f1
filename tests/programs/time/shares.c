// Spends CPU time 3:1 by the thread's own clock, so the shares hold on a busy machine too. Then it
// has the kernel work for it, and then it sleeps.
//
// driver: test_time.py
#include "test.h"

KEEP void three_quarters(void) { BURN_MS(90); }
KEEP void one_quarter(void) { BURN_MS(30); }

KEEP void page_faults(void) {
  for (long end = cpu_ns() + 200000000; cpu_ns() < end;) {
    char* pages = map_pages(256, PROT_READ | PROT_WRITE);
    for (int i = 0; i < 256; i++) pages[i * kPage] = 1;
    munmap(pages, 256 * kPage);
  }
}

KEEP void sleeps(void) { usleep(300000); }

int main(void) {
  for (int i = 0; i < 10; i++) {
    three_quarters();
    one_quarter();
  }
  page_faults();
  sleeps();
}
