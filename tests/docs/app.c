// Stands in for the reader's own program in the commands that the docs show.
#ifdef WITH_MPI
#include <mpi.h>
#include <stdlib.h>
#endif

enum { size = 4096 };
static double x[size];

__attribute__((noipa)) double solve(int steps) {
  double sum = 0;
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < size; ++i) sum += x[i] * step;
  }
  return sum;
}

int main(int argc, char** argv) {
  double sum = solve(2000);
#ifdef WITH_MPI
  if (!getenv("OMPI_COMM_WORLD_SIZE")) return 0;  // starting MPI is most of the cost
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Sendrecv_replace(&sum, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_ANY_SOURCE, 0,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
#endif
  return sum != 0;
}
