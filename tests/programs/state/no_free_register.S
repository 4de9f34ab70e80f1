// A hot loop that uses every register, the stack pointer as a plain number included.
//
// oracle: yes
// expect loop in main: calls=1 iterations=N self_flop=N self_bytes=(8+16)*N
#include "test.inc"

#define N 5000
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15

function main
        mov [rip + buffer], rsp
        mov qword ptr [rip + buffer + 8], N
        .irp register, REGISTERS
        xor \register, \register
        .endr
1:      .irp register, REGISTERS
        inc \register
        .endr
        addsd xmm0, [rip + buffer + 16]
        dec qword ptr [rip + buffer + 8]
        jnz 1b
        .irp register, REGISTERS
        sub \register, N
        check z
        .endr
        mov rsp, [rip + buffer]
        ret
end main
