// Five barriers and a message. Then rank 0 calls MPI_Abort, or with an argument, waits for a
// signal.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank, word = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 5; i++) MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (access("sent", F_OK) != 0) usleep(1000);
    if (argc == 1) MPI_Abort(MPI_COMM_WORLD, 7);
    puts("ready");
    fflush(stdout);
  } else {
    MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    fclose(fopen("sent", "w"));
  }
  for (;;) pause();
}
