// The stack counts as memory, and an update in place counts its load and its store.
//
// oracle: yes
// expect frame: self_bytes=(8+16+16+8+8)*N
// expect update: self_bytes=(2+8+16+16+8)*N
// expect indirect: self_bytes=(8+16+8)*N total_bytes=(8+16+8+8)*N
// expect indirect > leaf: calls=N self_bytes=8*N self_instructions=N
#include "test.inc"

#define N 100

function frame
        push rbp
        mov rbp, rsp
        push qword ptr [rip + buffer]
        pop qword ptr [rip + buffer]
        leave
        ret
end frame

function update
        inc byte ptr [rip + buffer]
        add [rip + buffer], eax
        xchg [rip + buffer], rax
        lock xadd [rip + buffer], rax
        ret
end update

function indirect
        lea rax, [rip + leaf]
        mov [rip + buffer], rax
        call [rip + buffer]
        ret
end indirect

function leaf
        ret
end leaf

main_calls N, frame, update, indirect
