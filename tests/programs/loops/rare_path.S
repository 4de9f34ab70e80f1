// A hot loop takes a path for the first time long after it was optimised.
//
// oracle: yes
// expect loop in main: calls=1 iterations=N self_flop=N+RARE total_flop=N+2*RARE
// expect main > helper: calls=RARE
#include "test.inc"

#define N 20000
#define RARE 10

function main
        mov ebx, N
1:      addsd xmm0, xmm0
        cmp ebx, RARE
        jbe 3f
2:      dec ebx
        jnz 1b
        xor eax, eax
        ret
3:      addsd xmm0, xmm0
        call helper
        jmp 2b
end main

function helper
        addsd xmm0, xmm0
        ret
end helper
