// Each of two ranks runs `first` and `second` as often as its two arguments say.
#include <mpi.h>
#include <stdlib.h>

static volatile long sink;

__attribute__((noipa)) void first(long count) {
  for (long i = 0; i < count; ++i) sink = i;
}

__attribute__((noipa)) void second(long count) {
  for (long i = 0; i < count; ++i) sink = -i;
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  first(100000000 * atol(argv[1 + 2 * rank]));
  second(100000000 * atol(argv[2 + 2 * rank]));
  return MPI_Finalize();
}
