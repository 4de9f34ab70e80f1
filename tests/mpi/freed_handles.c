// A thread frees a datatype and a communicator while another is sending with them for the first
// time. That is legal. In the communicator, the ranks are in reverse order.
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>

enum { kData, kSignal, kDoubles = 7 };

static double data[kDoubles];
static MPI_Datatype type;
static MPI_Comm reversed;

static void* send(void* unused) {
  MPI_Ssend(data, 1, type, 0, kData, reversed);
  return unused;
}

int main(int argc, char** argv) {
  int provided, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm none, model;
  MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, &none);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &model);
#ifdef NONBLOCKING
  MPI_Request request;
  MPI_Comm_idup(model, &reversed, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#else
  reversed = model;
#endif
  if (rank == 0) {
    MPI_Type_contiguous(kDoubles, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    pthread_t sender;
    pthread_create(&sender, NULL, send, NULL);
    MPI_Recv(NULL, 0, MPI_INT, 1, kSignal, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Comm_free(&reversed);
    MPI_Send(NULL, 0, MPI_INT, 1, kSignal, MPI_COMM_WORLD);
    pthread_join(sender, NULL);
  } else {
    MPI_Probe(1, kData, reversed, MPI_STATUS_IGNORE);
    MPI_Sendrecv(NULL, 0, MPI_INT, 0, kSignal, NULL, 0, MPI_INT, 0, kSignal, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Recv(data, kDoubles, MPI_DOUBLE, 1, kData, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);
  }
  return MPI_Finalize();
}
