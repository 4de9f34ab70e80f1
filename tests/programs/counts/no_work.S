// Instructions that look like FLOPs or like memory accesses, and are neither.
//
// needs: sse4_1
// oracle: yes
// expect not_flops: self_flop=0 self_instructions=10*N
// expect not_accesses: self_bytes=8*N self_instructions=6*N
#include "test.inc"

#define N 100

function not_flops
        xorps xmm0, xmm0
        andpd xmm0, xmm1
        movapd xmm1, xmm0
        shufpd xmm0, xmm1, 1
        cmpltpd xmm0, xmm1
        ucomisd xmm0, xmm1
        roundpd xmm0, xmm1, 0
        cvtsi2sd xmm0, eax
        paddq xmm0, xmm1
        ret
end not_flops

function not_accesses
        lea rax, [rip + buffer]
        nop dword ptr [rax + rax]
        prefetcht0 [rax]
        prefetchnta [rip + buffer]
        endbr64
        ret
end not_accesses

main_calls N, not_flops, not_accesses
