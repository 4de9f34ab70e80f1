// A million tail calls, direct and indirect: right self counts, no growth and no false loop.
//
// expect even: calls=N//2 self_flop=N//2 loops=0 contexts=1..2
// expect odd: calls=N//2 self_flop=N loops=0 contexts=1..2
// expect main: self_flop=1 total_flop=N//2*3+1 loops=0
#include "test.inc"

#define N 1000000

function even
        addsd xmm0, xmm0
        jmp odd
end even

function odd
        addpd xmm0, xmm0
        sub ecx, 2
        jz 1f
        jmp rdx
1:      ret
end odd

function main
        mov ecx, N
        lea rdx, [rip + even]
        call even
        addsd xmm0, xmm0
        xor eax, eax
        ret
end main
