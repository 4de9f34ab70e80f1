// Plants one wait of each kind between three ranks, and prints what it has planted. The ranks share
// their notes through a mapped file, which MPI knows nothing of.
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "planted.h"

#define WORLD MPI_COMM_WORLD
enum { large = 1 << 18, most_plants = 32 };

static int rank;
static struct plant* plant;
static char buffer[large];
static MPI_Comm reversed;  // ranks 2 and 0 of the world, in that order

KEEP void computes(int waiters) { BE_LATE(COMPUTE, plant, waiters); }
KEEP void sleeps(int waiters) { BE_LATE(SLEEP, plant, waiters); }
KEEP void common_work(void) { COMPUTE(2 * DELAY); }

// The late rank is held up in `cause`, and then everybody comes.
static void enter(int late, void (*cause)(int), int waiters) {
  if (rank == late) cause(waiters);
  come(plant, rank);
}

// `waiters` has a bit for each rank. The one at the root of the delay may not be the awaited one.
static void report(const char* function, const char* pattern, int waiters, int awaited, int late,
                   const char* cause) {
  MPI_Barrier(WORLD);
  if ((waiters >> rank & 1) != 0)
    expect(function, pattern, rank, late, cause, plant->entered[awaited] - plant->entered[rank]);
  ++plant;
}

KEEP void blocking(void) {
  enter(1, computes, 2);
  if (rank == 1) MPI_Send(buffer, 8, MPI_CHAR, 0, 7, WORLD);
  if (rank == 0) MPI_Recv(buffer, 8, MPI_CHAR, 1, 7, WORLD, MPI_STATUS_IGNORE);
}

KEEP void wildcards(void) {
  MPI_Request requests[2];
  enter(2, sleeps, 2);
  if (rank != 0) MPI_Send(buffer, 8, MPI_CHAR, 0, rank, WORLD);
  if (rank != 0) return;
  for (int i = 0; i < 2; ++i)
    MPI_Irecv(buffer + 8L * i, 8, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// The second receive is completed first, and it is the one whose message is late.
KEEP void out_of_order(void) {
  MPI_Request requests[2];
  if (rank == 1) MPI_Send(buffer, 8, MPI_CHAR, 0, 0, WORLD);
  for (int i = 0; i < 2 && rank == 0; ++i)
    MPI_Irecv(buffer + 8L * i, 8, MPI_CHAR, 1, 0, WORLD, &requests[i]);
  enter(1, sleeps, 2);
  if (rank == 1) MPI_Send(buffer, 8, MPI_CHAR, 0, 0, WORLD);
  for (int i = 1; i >= 0 && rank == 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

KEEP void persistent(void) {
  MPI_Request request;
  if (rank == 1) return come(plant, rank);
  if (rank == 0) MPI_Send_init(buffer, 8, MPI_CHAR, 0, 0, reversed, &request);
  if (rank == 2) MPI_Recv_init(buffer, 8, MPI_CHAR, 1, 0, reversed, &request);
  enter(0, sleeps, 2);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  MPI_Request_free(&request);
}

KEEP void probes(void) {
  enter(1, sleeps, 2);
  if (rank == 1) MPI_Send(buffer, 8, MPI_CHAR, 2, 0, WORLD);
  if (rank == 2) MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 2) MPI_Recv(buffer, 8, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

KEEP void synchronous(void) {
  enter(2, computes, 2);
  if (rank == 0) MPI_Ssend(buffer, 8, MPI_CHAR, 2, 0, WORLD);
  if (rank == 2) MPI_Recv(buffer, 8, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

KEEP void large_send(void) {
  MPI_Request request;
  if (rank == 1) MPI_Isend(buffer, large, MPI_CHAR, 0, 0, WORLD, &request);
  enter(0, sleeps, 2);
  if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Recv(buffer, large, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

KEEP void all_reduce(void) {
  enter(2, computes, 2);
  MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, WORLD);
}

KEEP void broadcast(void) {
  enter(2, sleeps, 2);
  if (rank != 1) MPI_Bcast(buffer, 8, MPI_CHAR, 0, reversed);
}

KEEP void nonblocking_barrier(void) {
  MPI_Request request;
  enter(0, sleeps, 2);
  MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

// Rank 2 waits for rank 1, which has only waited for rank 0.
KEEP void chain(void) {
  enter(0, computes, 2);
  if (rank != 0) MPI_Recv(buffer, 8, MPI_CHAR, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) plant[1].entered[0] = now();
  if (rank != 2) MPI_Send(buffer, 8, MPI_CHAR, rank + 1, 0, WORLD);
}

// The cause is over by the time that the wait begins.
KEEP void early_cause(void) {
  if (rank == 1) SLEEP(5 * DELAY);
  if (rank != 2) common_work();
  come(plant, rank);
  if (rank == 1) MPI_Send(buffer, 8, MPI_CHAR, 0, 0, WORLD);
  if (rank == 0) MPI_Recv(buffer, 8, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

#define PLANT(function, ...) (function(), report(#function, __VA_ARGS__))

int main(int count, char** arguments) {
  const int file = open("plants", O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, most_plants * sizeof *plant) != 0) return 1;
  plant = mmap(NULL, most_plants * sizeof *plant, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_split(WORLD, rank % 2, -rank, &reversed);
  MPI_Barrier(WORLD);
  PLANT(blocking, "late-sender", 1, 1, 1, "computes");
  PLANT(wildcards, "late-sender", 1, 2, 2, "sleeps");
  PLANT(out_of_order, "late-sender", 1, 1, 1, "sleeps");
  PLANT(persistent, "late-sender", 4, 0, 0, "sleeps");
  PLANT(probes, "late-sender", 4, 1, 1, "sleeps");
  PLANT(synchronous, "late-receiver", 1, 2, 2, "computes");
  PLANT(large_send, "late-receiver", 2, 0, 0, "sleeps");
  PLANT(all_reduce, "collective", 3, 2, 2, "computes");
  PLANT(broadcast, "collective", 1, 2, 2, "sleeps");
  PLANT(nonblocking_barrier, "collective", 6, 0, 0, "sleeps");
  PLANT(early_cause, "late-sender", 1, 1, 1, "early_cause");
  PLANT(chain, "late-sender", 2, 0, 0, "computes");
  if (rank == 2)
    expect("chain", "late-sender", 2, 0, "computes", plant->entered[0] - plant[-1].entered[2]);
  MPI_Finalize();
}
