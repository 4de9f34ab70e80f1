! The calls of fetches.c, with the same sizes, through two of the Fortran bindings.

subroutine adding(window)
  use mpi
  implicit none
  integer :: window, given(12), fetched(12), error
  integer(MPI_ADDRESS_KIND) :: start = 0
  given = 1
  call MPI_Get_accumulate(given, 12, MPI_INTEGER, fetched, 12, MPI_INTEGER, 0, start, 12, &
                          MPI_INTEGER, MPI_SUM, window, error)
  call MPI_Win_flush(0, window, error)
  call MPI_Fetch_and_op(given, fetched, MPI_INTEGER, 0, start, MPI_SUM, window, error)
  call MPI_Win_flush(0, window, error)
end subroutine

subroutine reading(handle)
  use mpi_f08
  implicit none
  integer :: handle, given(12), fetched(12), i
  integer(MPI_ADDRESS_KIND) :: start = 0
  type(MPI_Win) :: window
  window%MPI_VAL = handle
  do i = 1, 2
    call MPI_Get_accumulate(given, 12, MPI_INTEGER, fetched, 12, MPI_INTEGER, 0, start, 12, &
                            MPI_INTEGER, MPI_NO_OP, window)
    call MPI_Win_flush(0, window)
  end do
  call MPI_Fetch_and_op(given, fetched, MPI_INTEGER, 0, start, MPI_NO_OP, window)
  call MPI_Win_flush(0, window)
end subroutine

program fetches
  use mpi_f08
  use iso_c_binding
  implicit none
  type(MPI_Win) :: window
  type(c_ptr) :: base
  call MPI_Init()
  call MPI_Win_allocate(48_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window)
  call MPI_Win_lock_all(0, window)
  call reading(window%MPI_VAL)
  call adding(window%MPI_VAL)
  call MPI_Win_unlock_all(window)
  call MPI_Win_free(window)
  call MPI_Finalize()
end program
