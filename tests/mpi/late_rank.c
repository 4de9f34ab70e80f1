// Rank 1 computes, while rank 0 spins in a barrier.
#include "test.h"

#include <mpi.h>

KEEP void compute(void) { BURN_MS(300); }

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) compute();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
