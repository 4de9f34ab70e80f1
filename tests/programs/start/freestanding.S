// Without a C library, every instruction and byte of the whole process is known.
//
// build: gcc -nostdlib {-static|-static-pie|-pie|-static -Wl,-Ttext-segment=0x200000000000}
// oracle: yes
// exit: 7
// expect _start: self_instructions=4 self_bytes=8 total_bytes=16+16*N total_flop=2*N
// expect _start > main: calls=1 self_instructions=3+3*N self_bytes=8+16*N self_flop=2*N
#include "test.inc"

#define N 5000

function main
        mov ecx, N
1:      addpd xmm0, [rip + buffer]
        dec ecx
        jnz 1b
        mov eax, 7
        ret
end main
