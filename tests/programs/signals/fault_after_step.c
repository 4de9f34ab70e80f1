// The turns of a hot inner loop are told by its index, which runs down through zero. It faults
// after that has been stepped, and the handler checks registers that the loop does not use.
//
// expect sweep: calls=1 self_flop=ROWS*(1+3*COLUMNS)
// expect loop in sweep: calls=1 iterations=ROWS
// expect loop in sweep: calls=ROWS iterations=ROWS*COLUMNS
// expect on_fault: calls=ROWS
#include "signals.h"

#define ROWS 200
#define COLUMNS 512

void sweep(const char* middle_of_first_row, long rows);
__asm__(ASM_FUNCTION(sweep) R"(
        push r15
        push r14
        mov r15, 15
        mov r14, 14
1:      addsd xmm1, xmm1
        mov rcx, 2048
2:      addsd xmm2, xmm2
        sub rcx, 8
        addsd xmm0, [rdi + rcx]
        addsd xmm2, xmm2
        cmp rcx, -2048
        jne 2b
        add rdi, 8192
        dec rsi
        jnz 1b
        pop r14
        pop r15
        ret
)" ASM_END(sweep));

static void on_fault(int number, siginfo_t* info, void* context) {
  const greg_t* registers = REGISTERS(context);
  CHECK(registers[REG_R15] == 15 && registers[REG_R14] == 14 && registers[REG_RCX] == -8);
  CHECK(mprotect((char*)info->si_addr + 8 - kPage, kPage, PROT_READ) == 0);
}

int main(void) {
  handle(SIGSEGV, on_fault, 0);
  // Each row lies across two pages, and finds the lower one closed.
  char* rows = map_pages(2 * ROWS, PROT_READ);
  for (int row = 0; row < ROWS; row++)
    CHECK(mprotect(rows + 2 * row * kPage, kPage, PROT_NONE) == 0);
  sweep(rows + kPage, ROWS);
}
