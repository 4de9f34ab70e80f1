// Masked moves and gathers move their active lanes only. Each function first loads 32 bytes of mask.
//
// needs: avx2
// oracle: yes
// expect masked_move: self_bytes=(32+2*3*8+8)*N
// expect gather_three: self_bytes=(32+3*8+8)*N
// expect gather_eight_doubles: self_bytes=(64+8)*N
// expect gather_nothing: self_bytes=8*N
#include "test.inc"

#define N 3000

        .section .rodata
three:  .quad -1, 1, -1, -1

function masked_move
        vmovdqu ymm1, [rip + three]
        vmaskmovpd ymm0, ymm1, [rip + buffer]
        vmaskmovpd [rip + buffer], ymm1, ymm0
        ret
end masked_move

function gather_three
        lea rax, [rip + buffer]
        vmovdqu ymm1, [rip + three]
        vgatherqpd ymm0, [rax + ymm7 * 8], ymm1
        ret
end gather_three

function gather_eight_doubles
        .rept 2
        vpcmpeqd ymm1, ymm1, ymm1
        vgatherdpd ymm0, [rax + xmm7 * 8], ymm1
        .endr
        ret
end gather_eight_doubles

function gather_nothing
        vpxor ymm1, ymm1, ymm1
        vgatherdps ymm0, [rax + ymm7 * 4], ymm1
        ret
end gather_nothing

main_calls N, masked_move, gather_three, gather_eight_doubles, gather_nothing
