// Forks that take longer than a sampling tick all complete. The 2 GB all map the kernel's zero
// page, so that each fork copies their page tables and the test needs no such memory.
//
// driver: test_processes.py
#include "test.h"

int main(void) {
  const size_t pages = (2UL << 30) / kPage;
  volatile char* memory = map_pages(pages, PROT_READ | PROT_WRITE);
  madvise((char*)memory, pages * kPage, MADV_NOHUGEPAGE);
  memory[0] = 1;
  for (size_t page = 1; page < pages; page++) CHECK(memory[page * kPage] == 0);
  for (int i = 0; i < 20; i++) {
    const pid_t child = fork();
    if (child == 0) {
      ADDS(1000);
      _exit(memory[0]);
    }
    CHECK(status_of(child) == 1);
  }
}
