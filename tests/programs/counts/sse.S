// SSE arithmetic counts one FLOP a lane. Each function also loads its return address.
//
// oracle: yes
// expect scalar_double: self_flop=7*N self_bytes=(8+8)*N self_instructions=8*N
// expect packed_double: self_flop=2*7*N self_bytes=(16+8)*N
// expect scalar_single: self_flop=9*N self_bytes=(4+8)*N
// expect packed_single: self_flop=4*9*N self_bytes=(16+8)*N
// expect summary: flop_dp=21*N flop_sp=45*N flop=66*N
#include "test.inc"

#define N 100

        .macro on_registers operation, suffix
        \operation\suffix xmm1, xmm2
        .endm

        .macro arithmetic name, suffix, extra:vararg
function \name
        add\suffix xmm0, [rip + buffer]
        .irp operation, sub, mul, div, sqrt, min, \extra
        on_registers \operation, \suffix
        .endr
        ret
end \name
        .endm

arithmetic scalar_double, sd, max
arithmetic packed_double, pd, max
arithmetic scalar_single, ss, max, rcp, rsqrt
arithmetic packed_single, ps, max, rcp, rsqrt

main_calls N, scalar_double, packed_double, scalar_single, packed_single
