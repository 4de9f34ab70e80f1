// The 128 bytes below the stack pointer are the program's, in hot loops too.
//
// oracle: yes
// expect leaf: self_flop=N*3000
#include "test.inc"

#define N 3

function leaf
        mov rax, -16
1:      mov [rsp + rax * 8], rax
        inc rax
        jnz 1b

        mov ecx, 3000
        lea rdx, [rip + 3f]
2:      addsd xmm0, xmm0
        jmp rdx
3:      dec ecx
        jnz 2b
        mov eax, 39  // getpid
        syscall

        mov rax, -16
4:      cmp [rsp + rax * 8], rax
        check e
        inc rax
        jnz 4b
        ret
end leaf

main_calls N, leaf
