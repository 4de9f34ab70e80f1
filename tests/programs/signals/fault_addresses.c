// Each kind of fault reports the program's own address, code and program counter.
#include "signals.h"

extern char dividing[], dividing_floats[], undefined[], after_trap[], privileged[], loading[];

void faults(void);
__asm__(ASM_FUNCTION(faults) R"(
divide: xor ecx, ecx
dividing:
        div ecx
divide_floats:
        push 0x1f00  # invalid operations are unmasked
        ldmxcsr [rsp]
        xorps xmm0, xmm0
dividing_floats:
        divsd xmm0, xmm0
undefined:
        ud2
trap:   int3
after_trap:
        nop
privileged:
        hlt
loading:
        mov eax, [rdi]
        ret
)" ASM_END(faults));
extern char divide[], divide_floats[], trap[];

static sigjmp_buf landing;
static siginfo_t seen;
static char* seen_pc;

static void on_fault(int number, siginfo_t* info, void* context) {
  seen = *info;
  seen_pc = (char*)REGISTERS(context)[REG_RIP];
  printf("signal %d, code %d, trap %lld\n", number, info->si_code, REGISTERS(context)[REG_TRAPNO]);
  siglongjmp(landing, 1);
}

static void expect(char* code, int number, char* pc, void* address) {
  handle(number, on_fault, 0);
  if (sigsetjmp(landing, 1) == 0) {
    ((void (*)(void*))code)(address);
    CHECK(!"a fault");
  }
  CHECK(seen.si_signo == number && seen_pc == pc && seen.si_addr == address);
}

int main(void) {
  char* past_the_end = mmap(NULL, kPage, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  for (int i = 0; i < 8; i++) {
    expect(divide, SIGFPE, dividing, dividing);
    expect(divide_floats, SIGFPE, dividing_floats, dividing_floats);
    expect(undefined, SIGILL, undefined, undefined);
    expect(trap, SIGTRAP, after_trap, NULL);
    expect(privileged, SIGSEGV, privileged, NULL);
    expect(loading, SIGBUS, loading, past_the_end);
  }
}
