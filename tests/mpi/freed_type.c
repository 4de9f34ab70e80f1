// A thread frees a datatype while another is sending with it for the first time. That is legal.
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>

enum { kData, kSignal, kDoubles = 7 };

static double data[kDoubles];
static MPI_Datatype type;

static void* send(void* unused) {
  MPI_Ssend(data, 1, type, 1, kData, MPI_COMM_WORLD);
  return unused;
}

int main(int argc, char** argv) {
  int provided, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    MPI_Type_contiguous(kDoubles, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    pthread_t sender;
    pthread_create(&sender, NULL, send, NULL);
    MPI_Recv(NULL, 0, MPI_INT, 1, kSignal, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Send(NULL, 0, MPI_INT, 1, kSignal, MPI_COMM_WORLD);
    pthread_join(sender, NULL);
  } else {
    MPI_Probe(0, kData, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(NULL, 0, MPI_INT, 0, kSignal, NULL, 0, MPI_INT, 0, kSignal, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Recv(data, kDoubles, MPI_DOUBLE, 0, kData, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
