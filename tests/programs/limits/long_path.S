// A call path through many different functions.
//
// expect summary: flop=DEPTH
// expect link0: calls=1 self_flop=1
#include "test.inc"

#define DEPTH 1200

        .altmacro
        .macro link number, next
function link\number
        addsd xmm0, xmm0
        .if \next < DEPTH
        call link\next
        .endif
        ret
end link\number
        .endm

        number = 0
        .rept DEPTH
        link %number, %(number + 1)
        number = number + 1
        .endr
        .noaltmacro

main_calls 1, link0
