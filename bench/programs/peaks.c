// Tries to beat the DP roofs of the widest vectors on one thread, in ways that the roof kernels do
// not. Prints the best GFLOP/s of each attempt over REPEATS short runs.
#include "workload.h"

#ifdef __AVX512F__
#define VECTOR "%%zmm"
enum { lanes = 8 };
#else
#define VECTOR "%%ymm"
enum { lanes = 4 };
#endif

// Register 9 is the operand, and all the others hold sums.
#define OPERAND VECTOR "9"
#define SUMS "0,1,2,3,4,5,6,7,8,10,11,12,13,14,15"
#define EACH(numbers, code) ".irp r," numbers "\n" code ".endr\n"
#define ZERO "vxorpd %%xmm\\r, %%xmm\\r, %%xmm\\r\n"
#define FMA(sum) "vfmadd231pd " OPERAND ", " OPERAND ", " VECTOR sum "\n"
#define ADD(sum) "vaddpd " OPERAND ", " VECTOR sum ", " VECTOR sum "\n"

enum { iterations = 50000 };

// Each iteration starts new sums, so the core overlaps as many chains as it has room for: more than
// twice the accumulators that there are registers to name.
#define ATTEMPT(name, body)                                                                       \
  static void name(void) {                                                                        \
    long left = iterations;                                                                       \
    __asm__ volatile(EACH("9", ZERO) "1:\n" EACH(SUMS, ZERO) body body body body "dec %0\njnz 1b" \
                     : "+r"(left)                                                                 \
                     :                                                                            \
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",    \
                       "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc");       \
  }

ATTEMPT(adds, EACH(SUMS, ADD("\\r")))
ATTEMPT(fmas, EACH(SUMS, FMA("\\r")))
ATTEMPT(both, EACH("0,1,2,3,4,5", FMA("\\r") ADD("1\\r")) FMA("6") FMA("7"))

static void print_best(const char* name, void (*attempt)(void), int flop_per_lane, long repeats) {
  double least = 1e9;
  for (long i = 0; i < repeats; ++i) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    attempt();
    const double seconds = seconds_on(CLOCK_MONOTONIC) - start;
    if (seconds < least) least = seconds;
  }
  printf("%s %.3f\n", name, 4e-9 * iterations * lanes * flop_per_lane / least);
}

int main(int argc, char** argv) {
  const long repeats = repeats_from(argc, argv);
  print_best("add", adds, 15, repeats);
  print_best("FMA", fmas, 2 * 15, repeats);
  print_best("FMA+add", both, 2 * 8 + 6, repeats);
}
