// Loops of other shapes than a counted body with its test at the bottom.
//
// oracle: yes
// expect loop in test_at_top: calls=N iterations=11*N self_flop=10*N
// expect loop in entered_at_bottom: calls=N iterations=11*N self_flop=10*N
// expect loop in two_back_edges: calls=N iterations=10*N self_flop=5*N
// expect two_back_edges: loops=1
// expect loop in early_exit: calls=N iterations=4*N self_flop=3*N
// expect loop in at_entry: calls=N iterations=10*N self_flop=10*N
// expect at_entry: calls=N
// expect backward_jump: loops=0 self_flop=N
#include "test.inc"

#define N 500

function test_at_top
        mov ecx, 10
1:      sub ecx, 1
        jc 2f
        addsd xmm0, xmm0
        jmp 1b
2:      ret
end test_at_top

function entered_at_bottom
        mov ecx, 10
        jmp 2f
1:      addsd xmm0, xmm0
2:      sub ecx, 1
        jnc 1b
        ret
end entered_at_bottom

function two_back_edges
        mov ecx, 10
1:      dec ecx
        test cl, 1
        jnz 1b
        addsd xmm0, xmm0
        test ecx, ecx
        jnz 1b
        ret
end two_back_edges

function early_exit
        xor ecx, ecx
1:      cmp ecx, 3
        je 2f
        addsd xmm0, xmm0
        inc ecx
        cmp ecx, 100
        jne 1b
2:      mov ecx, 10  // for at_entry
        ret
end early_exit

// Its back edge goes to the function's first instruction, and is no call.
function at_entry
1:      addsd xmm0, xmm0
        dec ecx
        jnz 1b
        ret
end at_entry

function backward_jump
        jmp 2f
1:      addsd xmm0, xmm0
        ret
2:      jmp 1b
end backward_jump

main_calls N, test_at_top, entered_at_bottom, two_back_edges, early_exit, at_entry, backward_jump
