// A program may set the bases of %fs and %gs itself, and load, store and call through both.
//
// needs: fsgsbase
// oracle: yes
// expect through_fs > add_one: calls=N self_flop=N
// expect through_gs > add_one: calls=N self_flop=N
#include "test.inc"

#define N 3000

        .macro through segment, offset
function through_\segment
        lea rbx, [rip + buffer + \offset]
        wr\segment\()base rbx
        lea rax, [rip + add_one]
        mov \segment:[8], rax
        cmp [rbx + 8], rax
        check e
        call \segment:[8]
        rd\segment\()base rax
        cmp rax, rbx
        check e
        ret
end through_\segment
        .endm

through fs, 0
through gs, 64

function add_one
        addsd xmm0, xmm0
        ret
end add_one

main_calls N, through_fs, through_gs
