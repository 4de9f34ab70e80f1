! Particles turn in a magnetic field, not vectorised. The twin is.
!
! limit: throughput
! rule: scalar-loop
! shape: realistic
! slow: -O2
! fixed: -O3 -march=native -mprefer-vector-width=512
program boris
  implicit none
  real(4), allocatable :: u(:), v(:), x(:), b(:)
  real(4) :: half
  integer :: step, i, n
  n = 2000 + command_argument_count()
  allocate(u(n), v(n), x(n), b(n))
  u = 1
  v = 0
  x = 0
  b = 0.01
  do step = 1, 150000
    do i = 1, n
      half = u(i) + b(i) * v(i)
      v(i) = v(i) - 2 * b(i) * (1 - b(i) * b(i)) * half
      u(i) = half + b(i) * v(i)
      x(i) = x(i) + 0.1 * u(i)
    end do
  end do
  print '(f6.1)', u(9)**2 + v(9)**2
end program
