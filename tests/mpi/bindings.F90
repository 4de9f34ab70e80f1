! Ten barriers, a message and a reduction of the user's, through each of the Fortran bindings.
! All three are in one program, so that they have to share their rows too.

subroutine add(from, to, length, datatype)
  integer :: length, datatype
  double precision :: from(length), to(length)
  to = to + from
end subroutine

subroutine by_header(rank)
  implicit none
  include 'mpif.h'
  external add
  integer :: rank, i, op, error
  double precision :: x(3), y(3)
  x = 1
  do i = 1, 10
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  if (rank == 0) call MPI_Send(x, 3, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(x, 3, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &
                               MPI_STATUS_IGNORE, error)
  call MPI_Op_create(add, .true., op, error)
  call MPI_Reduce_local(x, y, 3, MPI_DOUBLE_PRECISION, op, error)
end subroutine

subroutine by_module(rank)
  use mpi
  implicit none
  integer :: rank, i, requests(1), error
  double precision :: x(5)
  x = 1
  do i = 1, 10
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  if (rank == 0) call MPI_Isend(x, 5, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, requests(1), error)
  if (rank == 1) call MPI_Irecv(x, 5, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
end subroutine

subroutine by_f08(rank)
  use mpi_f08
  implicit none
  integer :: rank, i
  double precision :: x(7)
  x = 1
  do i = 1, 10
    call MPI_Barrier(MPI_COMM_WORLD)
  end do
  if (rank == 0) call MPI_Ssend(x, 7, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD)
  if (rank == 1) call MPI_Recv(x, 7, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Allreduce(MPI_IN_PLACE, x, 7, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(f4.1)', x(1)
end subroutine

program bindings
  use mpi_f08
  implicit none
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call by_header(rank)
  call by_module(rank)
  call by_f08(rank)
  call MPI_Finalize()
end program
