// vp2intersect writes two masks, and names one. Here it turns the other from no lanes to all.
//
// needs: avx512_vp2intersect
// expect summary: flop=8*N
#include "test.inc"

#define N 100000

function main
        mov ecx, N
1:      kxorw k3, k3, k3
        vaddpd zmm2{k3}, zmm2, zmm1
        .byte 0x62, 0xf2, 0xff, 0x48, 0x68, 0xd0  // vp2intersectq k2, zmm0, zmm0
        vaddpd zmm2{k3}, zmm2, zmm1
        sub ecx, 1
        jnz 1b
        xor eax, eax
        ret
end main
