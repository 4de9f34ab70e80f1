// The engine makes new contexts while the direction flag is set. Its own string instructions would
// then run backwards, over the contexts that it made before.
//
// oracle: yes
// expect leaf: calls=N*(1+3*CALLS) self_flop=N*(1+3*CALLS)
#include "test.inc"

#define N 50
#define CALLS 40
#define DIRECTION 0x400

function leaf
        addsd xmm0, xmm0
        ret
end leaf

        .macro call_leaves
        .rept CALLS
        call leaf
        .endr
        pushfq
        pop rax
        cld
        test eax, DIRECTION
        check nz
        ret
        .endm

function by_std
        std
        call_leaves
end by_std

function by_popf
        push DIRECTION
        popfq
        call_leaves
end by_popf

function after_system_call
        std
        mov eax, 39  // getpid
        syscall
        call_leaves
end after_system_call

main_calls N, leaf, by_std, by_popf, after_system_call
