// Assembly without unwind entries is not merged into its neighbours.
//
// build: gcc -nostdlib -static {-g|-g0}
// oracle: yes
// expect main > first: calls=N self_flop=N total_flop=3*N
// expect main > first > second: calls=N self_flop=2*N
// expect main > third: calls=N self_flop=4*N
#include "test.inc"

#define N 100

        .text
        .type first, @function
first:  addsd xmm0, xmm0
        jmp second
        .size first, . - first

        .type second, @function
second: addpd xmm0, xmm0
        ret
        .size second, . - second

        .type third, @function
third:  addps xmm0, xmm0
        ret
        .size third, . - third

main_calls N, first, third
