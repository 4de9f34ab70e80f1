// The job of scripts/real-clusters. Each rank sends the next 3 x 800 and 3 x 400 bytes, and
// reduces 80. Then the first and the last rank keep each other waiting for 8 bytes, and the first
// is late for a barrier. Each rank that waits prints how long. With an argument, the job then stays
// until it is ended.
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static int rank, size;
static double out[100], in[200];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The second half goes through a communicator that numbers the ranks backwards.
KEEP static void pass_around(void) {
  const int next = (rank + 1) % size;
  MPI_Comm backwards;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  for (int round = 0; round < 3; round++) {
    MPI_Sendrecv(out, 100, MPI_DOUBLE, next, 0, in, 200, MPI_DOUBLE, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[3];
    MPI_Isend(out, 100, MPI_INT, size - 1 - next, 1, backwards, &requests[0]);
    MPI_Isend(out, 100, MPI_INT, MPI_PROC_NULL, 1, backwards, &requests[1]);
    MPI_Irecv(in, 200, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, backwards, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Comm_free(&backwards);
  MPI_Allreduce(MPI_IN_PLACE, out, 10, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

KEEP static void be_late(void) {
  for (const double end = now() + 1.5; now() < end;)
    for (volatile int i = 0; i < 1000000; i++) continue;
}

static void tell(double start, const char* function, int late) {
  printf("rank %d waited %.4f s in %s for rank %d\n", rank, now() - start, function, late);
  fflush(stdout);
}

KEEP static void receive(int sender) {
  const double start = now();
  MPI_Recv(in, 1, MPI_DOUBLE, sender, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  tell(start, "receive", sender);
}

static void send_late(int sender, int receiver) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == receiver) receive(sender);
  if (rank != sender) return;
  be_late();
  MPI_Send(out, 1, MPI_DOUBLE, receiver, 2, MPI_COMM_WORLD);
}

KEEP static void meet(void) {
  const double start = now();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1) tell(start, "meet", 0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  pass_around();
  send_late(0, size - 1);
  send_late(size - 1, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) be_late();
  meet();
  if (argc > 1) {
    puts("staying");
    fflush(stdout);
    for (;;) pause();
  }
  return MPI_Finalize();
}
