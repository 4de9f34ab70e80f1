// A branch is laid out by the flags that it first meets. Each kind here meets all combinations of
// the five flags, and skips an addition under as many as its definition says.
//
// oracle: yes
// expect up: self_flop=8*32
// expect down: self_flop=8*32
#include "test.inc"

// For each combination from `first` on, tries every condition. Of a condition and its negation,
// exactly one falls through.
        .macro all_conditions name, first, step
function \name
        mov ebx, \first
        mov ebp, 32
1:      mov eax, 0x8c5  // OF, SF, ZF, PF and CF
        xor edx, edx
        mov ecx, ebx
2:      mov esi, eax
        neg esi
        and esi, eax
        xor eax, esi
        shr ecx, 1
        jnc 3f
        or edx, esi
3:      test eax, eax
        jnz 2b
        push rdx
        popfq
        .irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
        j\condition 4f
        addsd xmm0, xmm0
        set\condition al
        test al, al
        jnz failed
        push rdx
        popfq
4:
        .endr
        add ebx, \step
        dec ebp
        jnz 1b
        xor eax, eax
        ret
end \name
        .endm

all_conditions up, 0, 1
all_conditions down, 31, -1
main_calls 1, up, down
