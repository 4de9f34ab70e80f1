// Each rank passes 100 doubles to the next, `rounds` times, and meets the others at ten barriers.
// With -DNONBLOCKING, MPI_Isend, MPI_Recv and MPI_Waitall take the place of MPI_Sendrecv.
// With -DWRAPPED, a tool's MPI_Barrier stands before the library's.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { length = 100 };

#ifdef WRAPPED
__attribute__((noipa)) int MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm); }
#endif

// No binding, though it has the name of one.
__attribute__((noipa)) static void mpi_init(void) { MPI_Init(NULL, NULL); }

__attribute__((noipa)) static void pass(double* out, double* in, int next, int previous) {
#ifdef NONBLOCKING
  MPI_Request request;
  MPI_Status status;
  MPI_Isend(out, length, MPI_DOUBLE, next, 0, MPI_COMM_WORLD, &request);
  MPI_Recv(in, length, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Waitall(1, &request, &status);
#else
  MPI_Sendrecv(out, length, MPI_DOUBLE, next, 0, in, length, MPI_DOUBLE, previous, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
}

__attribute__((noipa)) static void accumulate(double* sum, const double* in) {
  for (int i = 0; i < length; i++) sum[i] += in[i];
}

__attribute__((noipa)) static void meet(void) { MPI_Barrier(MPI_COMM_WORLD); }  // a tail call

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? atoi(argv[1]) : 3;
  int rank, size;
  mpi_init();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double out[length], in[length], sum[length] = {0};
  for (int i = 0; i < length; i++) out[i] = rank + 1;
  for (int round = 0; round < rounds; round++) {
    pass(out, in, (rank + 1) % size, (rank + size - 1) % size);
    accumulate(sum, in);
  }
  for (int i = 0; i < 10; i++) meet();
  if (rank == 0) printf("%g\n", sum[0]);
  return MPI_Finalize();
}
