// An encoding that today's CPUs refuse, and that a decoder may take for a Knights Corner addition.
//
// driver: test_undecodable.py
#include "test.inc"

function main
        addsd xmm0, xmm0
        lea rax, [rip + buffer]
        .globl undecodable
undecodable:
        .byte 0x62, 0xf1, 0xf1, 0x08, 0x58, 0x00
        xor eax, eax
        ret
end main
