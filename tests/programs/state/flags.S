// Flags stay live across branches, calls, returns, indirect jumps and system calls.
//
// oracle: yes
// expect loop in long_addition: calls=N iterations=64*N
#include "test.inc"

#define N 100
#define ARITHMETIC_FLAGS 0x8d5

        .macro keeps name, flags
function \name
        push \flags
        popfq
        jmp 1f
1:      call nothing
        lea rdx, [rip + nothing]
        call rdx
        lea rdx, [rip + 2f]
        jmp rdx
2:      mov eax, 39  // getpid
        syscall
        pushfq
        pop rax
        and eax, ARITHMETIC_FLAGS | 0x400
        cmp eax, \flags
        check e
        cld
        ret
end \name
        .endm

keeps all_clear, 0
keeps all_set, ARITHMETIC_FLAGS
keeps direction, 0x400

function nothing
        ret
end nothing

// The carry has to survive the loop's back edge: dec leaves it alone.
function long_addition
        mov ecx, 64
        stc
1:      mov rax, -1
        adc rax, 0
        dec ecx
        jnz 1b
        check c
        ret
end long_addition

main_calls N, all_clear, all_set, direction, long_addition
