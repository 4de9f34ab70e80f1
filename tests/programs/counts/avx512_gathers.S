// Gathers, scatters, compressing stores and expanding loads move their active lanes.
//
// needs: avx512f
// oracle: yes
// expect gather_eight_doubles: self_bytes=(64+8)*N
// expect scatter_three: self_bytes=(3*8+8)*N
// expect compress_and_expand_five: self_bytes=(2*5*4+8)*N
#include "test.inc"

#define N 3000

function gather_eight_doubles
        lea rax, [rip + buffer]
        kxnorw k1, k1, k1
        vgatherqpd zmm0{k1}, [rax + zmm7 * 8]
        ret
end gather_eight_doubles

function scatter_three
        mov ecx, 0b10101
        kmovw k1, ecx
        vscatterqpd [rax + zmm7 * 8]{k1}, zmm0
        ret
end scatter_three

function compress_and_expand_five
        mov ecx, 0xf001
        kmovw k1, ecx
        vcompressps [rax]{k1}, zmm0
        vexpandps zmm0{k1}, [rax]
        ret
end compress_and_expand_five

main_calls N, gather_eight_doubles, scatter_three, compress_and_expand_five
