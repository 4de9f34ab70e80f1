// Two ranks take many short steps, in each of which rank 1 is late, and in one of which it stalls.
// Each prints its time from MPI_Init to MPI_Finalize and its time outside MPI, how long it has
// waited for messages, and how long it was off its core. With a second argument, rank 1 crashes
// while rank 0 waits.
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

#include "planted.h"

static double in_mpi;
#define TIMED(call) (in_mpi -= now(), call, in_mpi += now())

KEEP void extra(void) {
  for (volatile int step = 0; step < 20000; ++step) continue;
}
KEEP void stall(void) { SLEEP(0.5); }

int main(int count, char** arguments) {
  int rank = 0;
  double waited = 0;
  MPI_Init(&count, &arguments);
  const double begin = now();
  const clock_t used = clock();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long steps = strtol(arguments[1], NULL, 10);
  for (long step = 0; step < steps; ++step) {
    if (rank == 1) extra();
    if (rank == 1 && step == steps / 2) stall();
    if (rank == 1 && step == steps / 2 && count > 2) abort();
    // The message says when it was sent.
    const double entered = now();
    double sent = entered;
    if (rank == 1) TIMED(MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD));
    if (rank == 0) TIMED(MPI_Recv(&sent, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (sent > entered) waited += sent - entered;
  }
  const double length = now() - begin;
  printf("%d %f %f %f %f\n", rank, length, length - in_mpi, waited,
         length - (double)(clock() - used) / CLOCKS_PER_SEC);
  MPI_Finalize();
}
