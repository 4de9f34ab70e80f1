! The vector updates of conjugate gradients in DRAM, not vectorised. The twin is.
!
! limit: bandwidth
! rule: scalar-loop
! shape: realistic
! slow: -O2
! fixed: -O3 -march=native
program updates
  implicit none
  real(8), allocatable :: x(:), r(:), p(:), q(:)
  integer :: step, i, n
  n = 6000000 + command_argument_count()
  allocate(x(n), r(n), p(n), q(n))
  x = 0
  r = 1
  p = 1
  q = 1d-3
  do step = 1, 110
    do i = 1, n
      x(i) = x(i) + 0.3d0 * p(i)
      r(i) = r(i) - 0.3d0 * q(i)
    end do
  end do
  print '(es10.3)', x(5) + r(n)
end program
