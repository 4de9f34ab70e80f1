// Legal but unusual calls, for three ranks. The test holds what each function here must move.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define CASE __attribute__((noipa)) static void
#define WORLD MPI_COMM_WORLD

static int rank;
static char out[4096], in[4096];
static MPI_Status statuses[40];
// Volatile, or GCC takes MPICH's constant for an array of no elements.
static MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;

static void require(int condition) {
  if (!condition) MPI_Abort(WORLD, 3);
}

CASE null_process(void) {
  MPI_Request request;
  MPI_Message message;
  MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
  // A shift with open ends: 0 to 1, and 1 to 2.
  MPI_Sendrecv_replace(in, 5, MPI_CHAR, rank < 2 ? rank + 1 : MPI_PROC_NULL, 0,
                       rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
}

// The receives have room for more than arrives.
CASE any_source(void) {
  MPI_Request request;
  if (rank != 0) return (void)MPI_Send(out, 10 * rank, MPI_INT, 0, 1, WORLD);
  MPI_Recv(in, 1000, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 1000, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, statuses);
  require(statuses[0].MPI_SOURCE > 0 && statuses[0].MPI_TAG == 1);
}

// Each type gets the handle that the one before it had.
CASE derived_types(void) {
  for (int blocks = 1; blocks <= 3; blocks++) {
    MPI_Datatype type;
    MPI_Type_vector(blocks, 2, 5, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    if (rank == 1) MPI_Send(out, 2, type, 2, 2, WORLD);
    if (rank == 2) MPI_Recv(in, 2, type, 1, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
  }
}

// From the first to the second of a communicator that is freed before the message is complete.
static void first_to_second(int key, int bytes) {
  MPI_Comm comm;
  MPI_Request request = MPI_REQUEST_NULL;
  int place;
  MPI_Comm_split(WORLD, 0, key, &comm);
  MPI_Comm_rank(comm, &place);
  if (place == 0) MPI_Isend(out, bytes, MPI_BYTE, 1, 0, comm, &request);
  if (place == 1) MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &request);
  MPI_Comm_free(&comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE split(void) {
  first_to_second(-rank, 11);           // 2 to 1
  first_to_second((rank + 1) % 3, 13);  // 2 to 0
}

// Rank 0 on one side, and ranks 1 and 2 on the other.
CASE intercommunicator(void) {
  MPI_Comm side, both;
  MPI_Comm_split(WORLD, rank != 0, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, rank == 0 ? 1 : 0, 3, &both);
  if (rank == 0) MPI_Send(out, 17, MPI_BYTE, 1, 0, both);
  if (rank == 2) MPI_Recv(in, 17, MPI_BYTE, 0, 0, both, MPI_STATUS_IGNORE);
  MPI_Bcast(in, 6, MPI_INT, rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, both);
  MPI_Comm_free(&both);
  MPI_Comm_free(&side);
}

CASE persistent(void) {
  MPI_Request requests[2];
  MPI_Send_init(out, 4, MPI_INT, (rank + 1) % 3, 4, WORLD, &requests[0]);
  MPI_Recv_init(in, 50, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &requests[1]);
  for (int i = 0; i < 3; i++) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, no_statuses);
  }
  MPI_Waitall(2, requests, statuses);  // inactive now
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

// Rank 1 sends 1, 2, ... 40 bytes to rank 0, for each way of waiting for several.
CASE completions(void) {
  for (int way = 0; way < 5; way++) {
    MPI_Request requests[40];
    for (int i = 0; i < 40; i++) {
      if (rank == 1) MPI_Send(out, i + 1, MPI_BYTE, 0, 5, WORLD);
      if (rank == 0) MPI_Irecv(in + 64 * i, 64, MPI_BYTE, 1, 5, WORLD, &requests[i]);
    }
    for (int left = rank == 0 ? 40 : 0, done, indices[40]; left > 0; left -= done) {
      done = 1;
      if (way == 0) MPI_Waitany(40, requests, indices, MPI_STATUS_IGNORE);
      if (way == 1) MPI_Testany(40, requests, indices, &done, statuses);
      if (way == 2) MPI_Waitsome(40, requests, &done, indices, no_statuses);
      if (way == 3) MPI_Testsome(40, requests, &done, indices, statuses);
      if (way == 4) MPI_Testall(40, requests, &done, no_statuses), done *= 40;
    }
  }
}

CASE matched_probe(void) {
  MPI_Message message;
  MPI_Request request;
  if (rank == 0) return (void)MPI_Send(out, 19, MPI_BYTE, 1, 6, WORLD);
  if (rank == 2) return (void)MPI_Send(NULL, 0, MPI_BYTE, 1, 6, WORLD);
  MPI_Mprobe(MPI_ANY_SOURCE, 6, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 99, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(MPI_ANY_SOURCE, 6, WORLD, &found, &message, statuses);
  MPI_Imrecv(in, 99, MPI_BYTE, &message, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE cancelled_and_failed(void) {
  MPI_Comm forgiving;
  MPI_Request request;
  MPI_Irecv(in, 8, MPI_BYTE, MPI_ANY_SOURCE, 7, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  // To ask about this type would be an error on the world, which is fatal.
  MPI_Comm_dup(WORLD, &forgiving);
  MPI_Comm_set_errhandler(forgiving, MPI_ERRORS_RETURN);
  require(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, forgiving) != MPI_SUCCESS);
  MPI_Comm_free(&forgiving);
}

// What is ignored is null, or a count that would be far too much.
CASE in_place(void) {
  const int counts[] = {1, 2, 3}, places[] = {0, 1, 3}, junk = 1 << 30;
  const MPI_Datatype none = MPI_DATATYPE_NULL;
  MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_MAX, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, junk, none, in, counts, places, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, junk, none, in, 2, MPI_SHORT, WORLD);
  if (rank == 1) {
    MPI_Gather(MPI_IN_PLACE, junk, none, in, 2, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, counts, places, MPI_DOUBLE, MPI_IN_PLACE, junk, none, 1, WORLD);
  } else {
    MPI_Gather(out, 2, MPI_INT, NULL, junk, none, 1, WORLD);
    MPI_Scatterv(NULL, NULL, NULL, none, in, counts[rank], MPI_DOUBLE, 1, WORLD);
  }
}

CASE more_collectives(void) {
  const int counts[] = {1, 2, 3}, mine[] = {rank + 1, rank + 1, rank + 1}, places[] = {0, 32, 64};
  const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
  const MPI_Datatype my_types[] = {types[rank], types[rank], types[rank]};
  MPI_Request request;
  MPI_Comm line;
  MPI_Alltoallw(out, counts, places, types, in, mine, places, my_types, WORLD);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_MAX, WORLD);
  MPI_Exscan(out, in, 2, MPI_INT, MPI_MAX, WORLD);
  MPI_Ireduce(out, in, 7, MPI_INT, MPI_MAX, 2, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
  MPI_Comm_free(&line);
}

// MPI's I/O sends messages of its own, which are none of the program's.
CASE window_and_file(void) {
  MPI_Win window;
  MPI_File file;
  char* memory;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 3, MPI_INT, (rank + 1) % 3, 0, 3, MPI_INT, window);
  MPI_Get(in, 2, MPI_INT, (rank + 1) % 3, 32, 2, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void add(void* from, void* to, int* length, MPI_Datatype* type) {
  (void)type;
  for (int i = 0; i < *length; i++) ((double*)to)[i] += ((double*)from)[i];
}

static int farewell(MPI_Comm comm, int key, void* value, void* extra) {
  (void)comm, (void)key, (void)value, (void)extra;
  return MPI_Bcast(in, 23, MPI_BYTE, 0, WORLD);
}

CASE callbacks(void) {
  MPI_Op op;
  int key;
  MPI_Op_create(add, 1, &op);
  MPI_Reduce_local(out, in, 50, MPI_DOUBLE, op);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, farewell, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

// MPICH alone has MPI 4.
CASE version_4(void) {
#if MPI_VERSION >= 4
  MPI_Request request;
  MPI_Isendrecv(out, 29, MPI_BYTE, (rank + 1) % 3, 8, in, 29, MPI_BYTE, (rank + 2) % 3, 8, WORLD,
                &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Bcast_init_c(in, 31, MPI_BYTE, 0, WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; i++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  null_process();
  any_source();
  derived_types();
  split();
  intercommunicator();
  persistent();
  completions();
  matched_probe();
  cancelled_and_failed();
  in_place();
  more_collectives();
  window_and_file();
  callbacks();
  version_4();
  MPI_Finalize();
  if (rank == 0) puts("done");
}
