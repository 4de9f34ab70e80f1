! A matrix times a vector, row by row, against the order of its storage. The twin goes by columns.
!
! limit: memory-latency
! rule: constant-stride
! shape: realistic
! slow: -O2
program transposed
  implicit none
  real(8), allocatable :: a(:, :), x(:), y(:)
  integer :: step, i, j, n
  n = 3300 + command_argument_count()
  allocate(a(n, n), x(n), y(n))
  a = 1d-3
  x = 1
  y = 0
  do step = 1, 40
#ifdef FIXED
    do j = 1, n
      do i = 1, n
#else
    do i = 1, n
      do j = 1, n
#endif
        y(i) = y(i) + a(i, j) * x(j)
      end do
    end do
  end do
  print '(es10.3)', y(5)
end program
