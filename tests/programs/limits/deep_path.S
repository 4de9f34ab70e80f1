// A chain of different functions, each calling the next, that is longer than a path may be.
//
// driver: test_deep_path.py
#include "test.inc"

#define LEVELS 2100

        .macro level number, next
function level\number
        addsd xmm0, xmm0
        .if \next <= LEVELS
        call level\next
        .endif
        ret
end level\number
        .endm

        .altmacro
        .set number, 1
        .rept LEVELS
        level %number, %(number + 1)
        .set number, number + 1
        .endr
        .noaltmacro

main_calls 3, level1
