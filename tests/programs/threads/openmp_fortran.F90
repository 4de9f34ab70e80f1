! The workers of a Fortran parallel loop lie under the subroutine that holds it.
!
! build: gfortran -O1 -fno-inline -fopenmp
! env: OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2
! expect scaling > axpy: total_flop=2*N
#define N 10000

subroutine axpy(a, x, y)
  real(8) :: a, x(N), y(N)
  !$omp parallel do
  do i = 1, N
    y(i) = y(i) + a * x(i)
  end do
end subroutine

program scaling
  real(8), save :: x(N) = 1, y(N) = 2
  call axpy(3d0, x, y)
  print *, y(1), y(N)
end program
