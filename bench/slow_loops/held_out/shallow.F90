! A step of the shallow-water equations, built without optimisation. The twin is optimised.
!
! limit: throughput
! rule: unoptimised
! shape: realistic
! slow: -O0
! fixed: -O2
program shallow
  implicit none
  real(8), allocatable :: h(:, :), u(:, :), v(:, :)
  integer :: step, i, j, n
  n = 90 + command_argument_count()
  allocate(h(n, n), u(n, n), v(n, n))
  h = 1
  u = 0.1d0
  v = 0.2d0
  do step = 1, 20000
    do j = 2, n - 1
      do i = 2, n - 1
        h(i, j) = h(i, j) - 0.01d0 * (u(i + 1, j) - u(i - 1, j) + v(i, j + 1) - v(i, j - 1))
      end do
    end do
  end do
  print '(es10.3)', sum(h)
end program
