// An instruction rewrites the very next one, in the program's own text and in a hot loop.
//
// expect patching: self_flop=N
#include "test.h"

#define N 300

// Returns count + (count - 1) + ... + 1.
int patching(int count);
__asm__(ASM_FUNCTION(patching) R"(
        xor eax, eax
1:      mov [rip + 2f - 4], edi
        add eax, 0x7fffffff
2:      addsd xmm0, xmm0
        dec edi
        jnz 1b
        ret
)" ASM_END(patching));

int main(void) {
  void* page = (void*)((uintptr_t)patching & -kPage);
  CHECK(mprotect(page, 2 * kPage, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  CHECK(patching(N) == N * (N + 1) / 2);
}
