// x87 arithmetic counts one FLOP, and memory operands have their own sizes.
//
// oracle: yes
// expect arithmetic: self_flop=5*N self_bytes=(4+8+10+8)*N
// expect others: self_flop=0 self_bytes=(4+10+8+8)*N
#include "test.inc"

#define N 100

function arithmetic
        fld1
        fadd dword ptr [rip + buffer]
        fsub qword ptr [rip + buffer]
        fmul st, st
        fld1
        fdivp
        fsqrt
        fstp tbyte ptr [rip + buffer + 64]
        ret
end arithmetic

function others
        fild dword ptr [rip + buffer]
        fld tbyte ptr [rip + buffer + 64]
        fxch
        fabs
        fchs
        fcomip st, st(1)
        fistp qword ptr [rip + buffer + 128]
        ret
end others

main_calls N, arithmetic, others
