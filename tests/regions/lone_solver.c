// Both ranks do 7 FLOPs, and only rank 1 then solves.
#include <mpi.h>
#include <stddef.h>

#include "work.h"

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  set_up(7);
  if (rank == 1) solve(500);
  MPI_Finalize();
  return 0;
}
