// One very long block, and one loop of very many blocks.
//
// expect long_block: self_flop=N*SIZE self_instructions=N*(SIZE+1)
// expect loop in many_blocks: calls=N iterations=2*N self_flop=N*SIZE
#include "test.inc"

#define N 5
#define SIZE 10000

function long_block
        .rept SIZE
        addsd xmm0, xmm0
        .endr
        ret
end long_block

function many_blocks
        mov ecx, 2
1:      .rept SIZE
        test cl, 1
        jz 2f
        addsd xmm0, xmm0
2:
        .endr
        dec ecx
        jnz 1b
        ret
end many_blocks

main_calls N, long_block, many_blocks
