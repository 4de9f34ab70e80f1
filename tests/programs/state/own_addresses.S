// Return addresses, rip-relative operands and the rcx of a system call are the program's own.
//
// build: gcc -nostdlib {-static|-static-pie}
// oracle: yes
// expect return_address > caller_of: calls=N
// expect relative_operands: calls=N
#include "test.inc"

#define N 3000

function caller_of
        mov rax, [rsp]
        ret
end caller_of

function return_address
        call caller_of
1:      lea rdx, [rip + 1b]
        cmp rax, rdx
        check e
        ret
end return_address

function after_system_call
        mov eax, 39  // getpid
        syscall
1:      lea rdx, [rip + 1b]
        cmp rcx, rdx
        check e
        ret
end after_system_call

// With immediates after the displacement, implicit registers, and a high byte register.
function relative_operands
        mov dword ptr [rip + buffer], 0x12345678
        imul eax, [rip + buffer], 1
        mov ecx, 7
        lock cmpxchg [rip + buffer], ecx
        check e
        mov ah, [rip + buffer]
        cmp ah, 7
        check e
        mov eax, 6
        mul dword ptr [rip + buffer]
        cmp eax, 42
        check e
        cmp byte ptr [rip + caller_of + 4], 0xc3  // reads its own code
        check e
        ret
end relative_operands

main_calls N, return_address, after_system_call, relative_operands
