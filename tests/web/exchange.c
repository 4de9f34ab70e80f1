// Each rank sends the next one (rank + 1) messages of 1,000 bytes, and then all reduce once.
#include <mpi.h>

int main(int argc, char** argv) {
  static char sent[1000], received[1000];
  int rank, size, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int previous = (rank + size - 1) % size;
  MPI_Request requests[16];
  for (int i = 0; i <= rank; ++i) {
    MPI_Isend(sent, sizeof sent, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[i]);
  }
  for (int i = 0; i <= previous; ++i) {
    MPI_Recv(received, sizeof received, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (int i = 0; i <= rank; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return MPI_Finalize();
}
