// In a hot loop that leaves most registers unused, a handler sees the program's values in all of
// them, and what it changes holds: here it also skips the faulting instruction.
//
// expect loop in sweep: calls=1 iterations=N self_flop=2*N-1 self_bytes=8*(N-1)
#include "signals.h"

#define N 51201
#define UNUSED "rax, rbx, rcx, rdx, rbp, r8, r9, r10, r11, r12, r13, r14, r15"

extern char faulting[], after_faulting[];
long saved_stack, final_values[13];

void sweep(const char* start, const char* end);
__asm__(ASM_FUNCTION(sweep) R"(
        .irp register, rbx, rbp, r12, r13, r14, r15; push \register; .endr
        mov [rip + saved_stack], rsp
        value = 100
        .irp register, )" UNUSED R"(; mov \register, value; value = value + 1; .endr
        xorps xmm0, xmm0
1:      addsd xmm1, xmm1
        add rdi, 8
        cmp rdi, rsi
faulting:
        addsd xmm0, [rdi - 8]
after_faulting:
        jne 1b
        value = 0
        .irp register, )" UNUSED R"(; mov [rip + final_values + value], \register
        value = value + 8; .endr
        .irp register, r15, r14, r13, r12, rbp, rbx; pop \register; .endr
        ret
)" ASM_END(sweep));

static const int kUnused[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RBP, REG_R8, REG_R9,
                              REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
enum { kCarry = 0x1, kZero = 0x40 };

static void on_fault(int number, siginfo_t* info, void* context) {
  greg_t* registers = REGISTERS(context);
  CHECK(registers[REG_RIP] == (greg_t)faulting && registers[REG_RSP] == saved_stack);
  CHECK(registers[REG_RDI] == registers[REG_RSI]);
  CHECK((registers[REG_EFL] & (kZero | kCarry)) == kZero);
  for (int i = 0; i < 13; i++) {
    CHECK(registers[kUnused[i]] == 100 + i);
    registers[kUnused[i]] = 200 + i;
  }
  registers[REG_RIP] = (greg_t)after_faulting;
  *(double*)&((ucontext_t*)context)->uc_mcontext.fpregs->_xmm[0] = 2.5;
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  char* start = map_pages(N * 8 / kPage + 1, PROT_READ);
  CHECK(mprotect(start + (N - 1) * 8, kPage, PROT_NONE) == 0);
  CHECK(((double (*)(const char*, const char*))sweep)(start, start + N * 8) == 2.5);
  for (int i = 0; i < 13; i++) CHECK(final_values[i] == 200 + i);
}
