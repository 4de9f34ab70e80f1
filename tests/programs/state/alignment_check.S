// New code runs while the alignment-check flag is set, as in the JVM's test for a 386.
//
// expect checked: calls=N self_flop=N
#include "test.inc"

#define N 3000
#define ALIGNMENT_CHECK 0x40000

function checked
        pushfq
        push ALIGNMENT_CHECK
        popfq
        jmp 1f
1:      addsd xmm0, xmm0
        lea rax, [rip + flags]
        call rax
        popfq
        test eax, ALIGNMENT_CHECK
        check nz
        xor eax, eax
        ret
end checked

function flags
        pushfq
        pop rax
        ret
end flags

main_calls N, checked
