// Every level calls the next directly and by a detour, which doubles the number of paths.
//
// expect leaf: calls=2**LEVELS contexts=2**LEVELS self_flop=2**LEVELS
#include "test.inc"

#define LEVELS 10

        .macro level name, callee
function \name
        call \callee
        call detour_\name
        ret
end \name

function detour_\name
        call \callee
        ret
end detour_\name
        .endm

function leaf
        addsd xmm0, xmm0
        ret
end leaf

level level1, leaf
level level2, level1
level level3, level2
level level4, level3
level level5, level4
level level6, level5
level level7, level6
level level8, level7
level level9, level8
level level10, level9

main_calls 1, level10
