// Lanes that an AVX-512 mask turns off count neither FLOPs nor bytes.
//
// needs: avx512f
// oracle: yes
// expect fma_ff: self_flop=16*N self_bytes=(64+8)*N
// expect fma_0f: self_flop=8*N self_bytes=(32+8)*N
// expect fma_00: self_flop=0 self_bytes=8*N
// expect fma_beyond_the_lanes: self_flop=2*N
// expect broadcast: self_flop=16*N self_bytes=(4+8)*N
#include "test.inc"

#define N 3000

        .macro fma name, mask
function \name
        mov eax, \mask
        kmovw k1, eax
        vfmadd231pd zmm0{k1}, zmm1, [rip + buffer]
        ret
end \name
        .endm

fma fma_ff, 0xff
fma fma_0f, 0x0f
fma fma_00, 0x00
fma fma_beyond_the_lanes, 0xff01

function broadcast
        vaddps zmm0, zmm1, dword ptr [rip + buffer]{1to16}
        ret
end broadcast

main_calls N, fma_ff, fma_0f, fma_00, fma_beyond_the_lanes, broadcast
