// Calls, jumps and returns fault as they do natively: at the instruction if an operand is bad, at
// the target if that is no code. The stack pointer is the one that goes with it.
#include "signals.h"

extern char calling[], calling_through[], jumping_through[], pushing[], returning[];
char* entry_stack;

void transfers(void);
__asm__(ASM_FUNCTION(transfers) R"(
calling:
        call rdi
calling_through:
        call [rdi]
jumping_through:
        jmp [rdi]
call_on_bad_stack:
        lea rsp, [rdi + 8]
pushing:
        call transfers
return_on_bad_stack:
        mov rsp, rdi
returning:
        ret
)" ASM_END(transfers));
extern char call_on_bad_stack[], return_on_bad_stack[];

void enter(void* argument, void* code);
__asm__(ASM_FUNCTION(enter) R"(
        mov [rip + entry_stack], rsp
        jmp rsi
)" ASM_END(enter));

static sigjmp_buf landing;
static char *seen_address, *seen_pc, *seen_stack;

static void on_fault(int number, siginfo_t* info, void* context) {
  seen_address = info->si_addr;
  seen_pc = (char*)REGISTERS(context)[REG_RIP];
  seen_stack = (char*)REGISTERS(context)[REG_RSP];
  siglongjmp(landing, 1);
}

static int faults_at(char* code, char* bad, char* pc) {
  if (sigsetjmp(landing, 1) == 0) enter(bad, code);
  return seen_address == bad && seen_pc == pc;
}

int main(void) {
  use_alternate_stack(0);
  handle(SIGSEGV, on_fault, SA_ONSTACK);
  char* forbidden = map_pages(2, PROT_NONE) + kPage;
  char* data = map_pages(1, PROT_READ | PROT_WRITE);
  *data = 0xc3;  // ret
  for (int i = 0; i < 8; i++) {
    CHECK(faults_at(calling, NULL, NULL) && seen_stack == entry_stack - 8);
    CHECK(faults_at(calling, data, data) && seen_stack == entry_stack - 8);
    CHECK(faults_at(calling_through, forbidden, calling_through) && seen_stack == entry_stack);
    CHECK(faults_at(jumping_through, forbidden, jumping_through) && seen_stack == entry_stack);
    CHECK(faults_at(call_on_bad_stack, forbidden, pushing) && seen_stack == forbidden + 8);
    CHECK(faults_at(return_on_bad_stack, forbidden, returning) && seen_stack == forbidden);
  }
}
