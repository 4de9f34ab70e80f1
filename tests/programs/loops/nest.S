// Three nested loops: entries, iterations, and the work of each level.
//
// oracle: yes
// expect nest: loops=3 self_flop=I+I*J+2*I*J*K
// expect loop in nest: calls=1 iterations=I self_flop=I total_flop=I+I*J+2*I*J*K self_bytes=0
// expect loop in nest: calls=I iterations=I*J self_flop=I*J self_instructions=4*I*J
// expect loop in nest: calls=I*J iterations=I*J*K self_flop=2*I*J*K self_bytes=16*I*J*K
#include "test.inc"

#define I 70
#define J 40
#define K 9

function nest
        mov esi, I
1:      addsd xmm0, xmm0
        mov edx, J
2:      addsd xmm0, xmm0
        mov ecx, K
3:      addpd xmm0, [rip + buffer]
        dec ecx
        jnz 3b
        dec edx
        jnz 2b
        dec esi
        jnz 1b
        ret
end nest

main_calls 1, nest
