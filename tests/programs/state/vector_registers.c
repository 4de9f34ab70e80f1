// The x87, SSE and AVX registers and MXCSR survive new code, a system call and a signal.
//
// needs: avx
#include "vector_state.h"

int main(void) { check_vector_state(0x07); }
