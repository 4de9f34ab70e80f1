// Counts are 64-bit integers, also for a single loop and a single entry of it.
//
// needs: avx2 fma
// expect loop in main: calls=1 iterations=N self_flop=8*16*N
#include "test.inc"

#define N 40000001

function main
        mov ecx, N
1:      .irp sum, 0, 1, 2, 3, 4, 5, 6, 7
        vfmadd231ps ymm\sum, ymm8, ymm9
        .endr
        dec ecx
        jnz 1b
        xor eax, eax
        ret
end main
