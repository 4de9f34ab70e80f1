// Repeats a pattern of MPI calls on eight bytes. Rank 0 prints the nanoseconds that one call took:
// the median over batches, and the mean, which includes all that is paid once or rarely. One rank
// alone talks to itself, which shows the cost without any waiting.
// Usage: mpi_calls ping-pong|exchange|allreduce BATCHES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { steps_per_batch = 1000 };

static int rank, peer;
static double out, in;

// Each pattern returns how many calls it has made.
static int ping_pong(void) {
  if (rank == 0) MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  MPI_Recv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank != 0) MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  return 2;
}

static int exchange(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  return 3;
}

static int allreduce(void) {
  MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 1;
}

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  peer = size - 1 - rank;
  int (*const pattern)(void) = strcmp(argv[1], "ping-pong") == 0  ? ping_pong
                               : strcmp(argv[1], "exchange") == 0 ? exchange
                                                                  : allreduce;
  const int batches = atoi(argv[2]);
  double* times = malloc(batches * sizeof *times);
  double sum = 0;
  for (int batch = 0; batch < batches; batch++) {
    const double start = now_ns();
    int calls = 0;
    for (int step = 0; step < steps_per_batch; step++) calls += pattern();
    sum += times[batch] = (now_ns() - start) / calls;
  }
  qsort(times, batches, sizeof *times, compare);
  if (rank == 0) printf("ns per call %.1f %.1f\n", times[batches / 2], sum / batches);
  free(times);
  return MPI_Finalize();
}
