// A mask that changes in a hot loop is measured in every iteration, with the flags left alone.
//
// needs: avx2
// oracle: yes
// expect loop in main: iterations=N self_bytes=N//2*(32+0)
#include "test.inc"

#define N 10000

function main
        vpcmpeqd ymm2, ymm2, ymm2
        mov ecx, N
1:      vpxor ymm1, ymm1, ymm2
        dec ecx
        vmaskmovpd ymm0, ymm1, [rip + buffer]
        jnz 1b
        xor eax, eax
        ret
end main
