// Two threads in each of two ranks exchange messages at once, and so trade request handles.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static int rank;

static void* talk(void* argument) {
  const int tag = (int)(long)argument;
  char out[8] = {0}, in[8];
  for (int i = 0; i < 100; i++) {
    MPI_Request request;
    MPI_Irecv(in, 8, MPI_BYTE, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &request);
    MPI_Send(out, tag, MPI_BYTE, 1 - rank, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return NULL;
}

int main(void) {
  int provided;
  pthread_t other;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (provided != MPI_THREAD_MULTIPLE || pthread_create(&other, NULL, talk, (void*)3) != 0) abort();
  talk((void*)5);
  pthread_join(other, NULL);
  return MPI_Finalize();
}
