// Every kind of debug information gives the same functions, lines and counts.
//
// build: {gcc|clang} -O2 {-gdwarf-5|-gdwarf-4} {|-gsplit-dwarf|-gz}
// build: {gcc|clang} -O2 -fuse-ld={gold|lld} -ffunction-sections -Wl,--gc-sections
// build: gcc -O2 {-flto|-gdwarf64|-gz=zlib-gnu}
// expect outer: line=outer self_flop=100 total_flop=1100 inlined=False
// expect main > outer > inner: self_flop=1000 inlined=True
// expect line in_outer: flop=100
// expect line in_inner: flop=1000
// expect loop in inner: line=in_inner iterations=1000
// expect unused: absent
#include "test.h"

// A linker that discards this leaves its debug information behind, at address zero.
void unused(void) { __asm__ volatile(".fill 20000, 1, 0x90"); }

__attribute__((always_inline)) static inline void inner(void) {
  ADDS(1000);  // @in_inner
}

KEEP void outer(void) {  // @outer
  ADDS(100);             // @in_outer
  inner();
}

int main(void) { outer(); }
