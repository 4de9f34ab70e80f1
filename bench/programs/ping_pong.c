// Two ranks bounce eight bytes, and rank 0 prints the nanoseconds that one call of MPI took: the
// median over batches, which leaves out the warm-up and the batches in which a rank lost its CPU.
// One rank alone talks to itself, which shows the cost without any waiting.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { trips_per_batch = 100, calls_per_trip = 2 };

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int batches = atoi(argv[1]), peer = size - 1 - rank;
  double* times = malloc(batches * sizeof *times);
  double ball = 0;
  for (int batch = 0; batch < batches; batch++) {
    const double start = now_ns();
    for (int trip = 0; trip < trips_per_batch; trip++) {
      if (rank == 0) MPI_Send(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
      MPI_Recv(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank != 0) MPI_Send(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    }
    times[batch] = (now_ns() - start) / (trips_per_batch * calls_per_trip);
  }
  qsort(times, batches, sizeof *times, compare);
  if (rank == 0) printf("ns per call %.1f\n", times[batches / 2]);
  free(times);
  return MPI_Finalize();
}
