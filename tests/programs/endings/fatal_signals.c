// However the program dies, the result holds exactly what ran, and is marked incomplete.
//
// driver: test_endings.py
#include "signals.h"

#define N 100000

// Faults in a hot loop, after 2 * N + 1 additions.
void sweep(const char* start);
__asm__(ASM_FUNCTION(sweep) R"(
1:      addsd xmm1, xmm1
        addsd xmm0, [rdi]
        add rdi, 8
        jmp 1b
)" ASM_END(sweep));

static void* crash(void* unused) {
  char* end = map_pages(201, PROT_READ) + 200 * kPage;
  CHECK(mprotect(end, kPage, PROT_NONE) == 0);
  sweep(end - 8 * N);
  return NULL;
}

static void ignore(int number, siginfo_t* info, void* context) {}

static int is(const char* a, const char* b) { return strcmp(a, b) == 0; }

int main(int argc, char** argv) {
  const char* way = argv[1];
  if (is(way, "fault-while-blocked")) {
    handle(SIGSEGV, ignore, 0);
    mask(SIG_BLOCK, SIGSEGV);
  }
  if (is(way, "fault-while-ignored")) signal(SIGSEGV, SIG_IGN);
  if (is(way, "fault-in-thread")) join(start_thread(crash, NULL));
  if (strstr(way, "fault")) crash(NULL);

  ADDS(2 * N + 1);
  if (is(way, "abort")) abort();
  if (is(way, "terminate")) raise(SIGTERM);
  if (is(way, "kill")) raise(SIGKILL);
  if (is(way, "undefined")) __builtin_trap();
  if (is(way, "no-stack")) {
    handle(SIGSEGV, ignore, 0);
    __asm__ volatile("xor %esp, %esp; push %rax");
  }
  if (is(way, "broken-pipe")) {
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) == 1);
  }
}
