// Control flow that compilers do not emit, and hand-written code does.
//
// oracle: yes
// expect counted_loop: self_flop=5*N
// expect pops_arguments: calls=N self_flop=N
// expect return_as_jump: self_flop=N
// expect call_for_address: self_flop=N
// expect skips_a_frame: total_flop=0
// expect into_an_instruction: self_instructions=4*N
// expect summary: flop=8*N
#include "test.inc"

#define N 100

function counted_loop
        mov ecx, 5
        jrcxz 2f
1:      addsd xmm0, xmm0
        loop 1b
        jrcxz 2f
        ud2
2:      ret
end counted_loop

function pushes_arguments
        push 1
        push 2
        call pops_arguments
        ret
end pushes_arguments

function pops_arguments
        addsd xmm0, xmm0
        ret 16
end pops_arguments

function return_as_jump
        lea rax, [rip + 1f]
        push rax
        ret
1:      addsd xmm0, xmm0
        ret
end return_as_jump

function call_for_address
        call 1f
1:      pop rax
        addsd xmm0, xmm0
        ret
end call_for_address

function skips_a_frame
        call returns_for_its_caller
        addsd xmm0, xmm0
        ret
end skips_a_frame

function returns_for_its_caller
        pop rax
        ret
end returns_for_its_caller

// Every other call jumps over the lock prefix. Either way, four instructions run.
function into_an_instruction
        xor byte ptr [rip + buffer], 1
        jz 1f + 1
1:      lock inc dword ptr [rip + buffer + 4]
        ret
end into_an_instruction

main_calls N, counted_loop, pushes_arguments, return_as_jump, call_for_address, skips_a_frame, \
        into_an_instruction
