// A cycle with two ways in is one loop, and all of its work is counted.
//
// oracle: yes
// expect two_ways_in: loops=1 self_flop=N//2*(20+19)
// expect loop in two_ways_in: calls=N self_flop=N//2*(20+19)
#include "test.inc"

#define N 1000

function two_ways_in
        mov ecx, 10
        xor byte ptr [rip + buffer], 1
        jz 2f
1:      addsd xmm0, xmm0
2:      addsd xmm0, xmm0
        dec ecx
        jnz 1b
        ret
end two_ways_in

main_calls N, two_ways_in
