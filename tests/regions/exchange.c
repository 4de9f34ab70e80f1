// Two ranks exchange 8 bytes and solve while paused, then 800 bytes and solve again, measured.
#include <eaves.h>
#include <mpi.h>
#include <stddef.h>

#include "work.h"

static void step(int rank, int doubles) {
  double out[100] = {0};
  double in[100];
  MPI_Sendrecv(out, doubles, MPI_DOUBLE, 1 - rank, 0, in, doubles, MPI_DOUBLE, 1 - rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  eaves_begin("solver");
  solve(10L * doubles);
  eaves_end("solver");
}

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  step(rank, 1);
  MPI_Pcontrol(1);
  step(rank, 100);
  MPI_Pcontrol(0);
  MPI_Finalize();
  return 0;
}
