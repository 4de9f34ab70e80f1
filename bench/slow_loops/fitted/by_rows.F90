! A matrix is walked along its rows. The twin walks along its columns.
!
! limit: memory-latency
! rule: constant-stride
! shape: realistic
! slow: -O2
program by_rows
  implicit none
  integer, parameter :: n = 3000
  real(8), allocatable :: a(:, :)
  integer :: step, i, j
  allocate(a(n, n))
  a = 1
  do step = 1, 40
#ifdef FIXED
    do j = 1, n
      do i = 1, n
#else
    do i = 1, n
      do j = 1, n
#endif
        a(i, j) = 0.5d0 * a(i, j) + step
      end do
    end do
  end do
  print '(es10.3)', a(7, 9)
end program
