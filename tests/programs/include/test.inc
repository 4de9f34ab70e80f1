// What the assembly test programs share. They run without a C library: _start calls main, and
// exits with what it returns. That takes 4 instructions and stores 8 bytes.
        .intel_syntax noprefix
        .section .note.GNU-stack, "", @progbits

        .macro function name
        .text
        .type \name, @function
\name:  .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

// Exits with status 99 unless the condition, such as e or nc, holds.
        .macro check condition
        j\condition .Lholds\@
        jmp failed
.Lholds\@:
        .endm

// A main that calls each function `times` times.
        .macro main_calls times, functions:vararg
        function main
        push \times
1:      .irp callee, \functions
        call \callee
        .endr
        dec qword ptr [rsp]
        jnz 1b
        pop rax
        ret
        end main
        .endm

        .globl _start
function _start
        call main
        mov edi, eax
        mov eax, 231  // exit_group
        syscall
end _start

function failed
        mov edi, 99
        mov eax, 231
        syscall
end failed

        .bss
        .balign 64
buffer: .zero 16384
