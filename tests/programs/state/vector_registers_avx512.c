// So do all 32 zmm registers and the mask registers.
//
// needs: avx512f avx512bw
#include "vector_state.h"

int main(void) { check_vector_state(0xe7); }
