// One-sided calls that fetch, with and without MPI_NO_OP.
#include <mpi.h>

enum { kLength = 12 };
static int given[kLength], fetched[kLength];

__attribute__((noipa)) static void adding(MPI_Win window) {
  MPI_Get_accumulate(given, kLength, MPI_INT, fetched, kLength, MPI_INT, 0, 0, kLength, MPI_INT,
                     MPI_SUM, window);
  MPI_Win_flush(0, window);
  MPI_Fetch_and_op(given, fetched, MPI_INT, 0, 0, MPI_SUM, window);
  MPI_Win_flush(0, window);
}

__attribute__((noipa)) static void reading(MPI_Win window) {
  MPI_Request request;
  MPI_Get_accumulate(given, kLength, MPI_INT, fetched, kLength, MPI_INT, 0, 0, kLength, MPI_INT,
                     MPI_NO_OP, window);
  MPI_Win_flush(0, window);
  MPI_Rget_accumulate(0, 0, MPI_DATATYPE_NULL, fetched, kLength, MPI_INT, 0, 0, kLength, MPI_INT,
                      MPI_NO_OP, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Fetch_and_op(0, fetched, MPI_INT, 0, 0, MPI_NO_OP, window);
  MPI_Win_flush(0, window);
}

int main(int argc, char** argv) {
  int* base;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Win_allocate(sizeof given, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Win_lock_all(0, window);
  reading(window);
  adding(window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
