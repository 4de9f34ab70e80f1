// A repeated string instruction is one instruction, and moves the bytes that it really moves.
//
// oracle: yes
// expect copy_page: self_instructions=5*N self_bytes=(2*4096+8)*N
// expect copy_nothing: self_instructions=5*N self_bytes=8*N
// expect fill_backwards: self_bytes=(100*8+8)*N
// expect find: self_bytes=(1+11+8)*N
#include "test.inc"

#define N 10

        .macro copy name, bytes
function \name
        lea rsi, [rip + buffer]
        lea rdi, [rsi + 4096]
        mov ecx, \bytes
        rep movsb
        ret
end \name
        .endm

copy copy_page, 4096
copy copy_nothing, 0

function fill_backwards
        lea rdi, [rip + buffer + 8000]
        mov ecx, 100
        std
        rep stosq
        cld
        ret
end fill_backwards

function find
        lea rdi, [rip + buffer]
        mov al, 1
        mov [rdi + 10], al
        mov ecx, 1000
        repne scasb
        check e
        cmp ecx, 1000 - 11
        check e
        ret
end find

main_calls N, copy_page, copy_nothing, fill_backwards, find
