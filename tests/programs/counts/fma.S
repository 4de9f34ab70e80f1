// A fused multiply-add counts two FLOPs a lane, and a broadcast loads one element.
//
// needs: avx2 fma
// oracle: yes
// expect scalar: self_flop=2*N self_bytes=(8+8)*N
// expect double_256: self_flop=(8+8+4)*N self_bytes=(32+8)*N
// expect single_256: self_flop=16*N self_bytes=(4+8)*N
// expect summary: flop_dp=22*N flop_sp=16*N
#include "test.inc"

#define N 3000

function scalar
        vfmadd231sd xmm0, xmm1, [rip + buffer]
        ret
end scalar

function double_256
        vfmadd132pd ymm0, ymm1, [rip + buffer]
        vfnmsub213pd ymm0, ymm1, ymm2
        vaddpd ymm0, ymm1, ymm2
        ret
end double_256

function single_256
        vbroadcastss ymm1, [rip + buffer]
        vfmaddsub231ps ymm0, ymm1, ymm2
        ret
end single_256

main_calls N, scalar, double_256, single_256
