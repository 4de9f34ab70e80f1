! The longest stable time step, from the speed of sound: not vectorised. The twin is.
!
! limit: divider
! rule: scalar-loop
! shape: realistic
! slow: -O2 -march=native -fno-tree-vectorize
! fixed: -O2 -march=native -mprefer-vector-width=512 -fopenmp-simd
program sound
  implicit none
  real(8), allocatable :: p(:), rho(:), u(:), dt(:)
  integer :: step, i, n
  n = 1200 + command_argument_count()
  allocate(p(n), rho(n), u(n), dt(n))
  p = 1.3d0
  rho = 0.9d0
  u = 0.2d0
  do step = 1, 70000
    p(1) = 1 + step * 1d-5
    !$omp simd
    do i = 1, n
      dt(i) = 0.1d0 / (abs(u(i)) + sqrt(1.4d0 * p(i) / rho(i)))
    end do
  end do
  print '(es10.3)', minval(dt)
end program
