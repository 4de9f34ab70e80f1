! The phases of phases.c. With -O0, each turn of the loop is one addition.
#include "eaves.f90"

program phases
#if defined(BY_LIKWID)
  use likwid
#define START call likwid_markerStartRegion("solver")
#define STOP_ call likwid_markerStopRegion("solver")
#elif defined(BY_MPI)
  use mpi
#define START call MPI_Pcontrol(1)
#define STOP_ call MPI_Pcontrol(0)
#elif defined(BY_REGION)
  use eaves
#define START call eaves_begin(padded)
#define STOP_ call eaves_end("solver")
#else
  use eaves
#define START call eaves_resume()
#define STOP_ call eaves_pause()
#endif
  implicit none
  character(20) :: padded = "solver"
  double precision :: x = 0
  integer :: step, error

#ifdef BY_MPI
  call MPI_Init(error)
#endif
  call add(70000)
  do step = 1, 10
    START
    call add(5000)
    STOP_
    call add(300)
  end do
#ifdef BY_MPI
  call MPI_Finalize(error)
#endif
  print "(a)", "solved"

contains

  subroutine add(n)
    integer, intent(in) :: n
    integer :: i
    do i = 1, n
      x = x + 1
    end do
  end subroutine

end program
