! An OpenMP loop of Fortran is named by its DO, for which gfortran leaves no line.
!
! build: gfortran {-O1|-O0|-O2} -fno-inline -fopenmp
! env: OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2
! expect loop in nest: line=OUTER total_flop=N*N self_flop=0
! expect loop in nest: line=INNER self_flop=N*N
! expect loop in labelled: line=LABELLED self_flop=2*N
! expect loop in slices: line=COLUMNS total_flop=N*N
! expect loop in slices: line=SLICE self_flop=N*N
#define N 40

subroutine nest(a, m)
  real(8) :: a(m, m)
  !$omp parallel do
  columns: do j = 1, m  ! @OUTER
    do i = 1, m  ! @INNER
      a(i, j) = a(i, j) + 1
    end do
  end do columns
end subroutine

subroutine labelled(a, m)
  real(8) :: a(m, m)
  !$OMP PARALLEL DO &
  !$OMP& SHARED(a)
  ! Do not take this for the loop.
  DO 10 i = 1, m  ! @LABELLED
    a(i, 1) = a(i, 1) + 1
    a(i, 3) = a(i, 3) * 3
10 CONTINUE
end subroutine

subroutine slices(a, m)
  real(8) :: a(m, m)
  !$omp parallel do
  do j = 1, m  ! @COLUMNS
    a(:, j) = a(:, j) + 1  ! @SLICE
  enddo
end subroutine

program loops
  real(8), save :: a(N, N) = 1
  call nest(a, N)
  call labelled(a, N)
  call slices(a, N)
end program
