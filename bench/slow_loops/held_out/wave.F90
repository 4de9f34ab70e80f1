! A leapfrog step of the wave equation in two dimensions, not vectorised. The twin is.
!
! limit: throughput
! rule: scalar-loop
! shape: realistic
! slow: -O2 -march=native -fno-tree-vectorize
! fixed: -O2 -march=native -mprefer-vector-width=512 -fopenmp-simd
program wave
  implicit none
  real(8), allocatable :: u(:, :), old(:, :), c(:, :)
  integer :: step, n
  n = 402 + command_argument_count()
  allocate(u(n, 40), old(n, 40), c(n, 40))
  u = 1
  old = 1
  c = 0.1d0
  do step = 1, 15000
    call advance(old, u)
    call advance(u, old)
  end do
  print '(es10.3)', u(9, 9)
contains
  subroutine advance(next, now)
    real(8), contiguous :: next(:, :), now(:, :)
    integer :: i, j
    do j = 2, 39
      !$omp simd
      do i = 2, n - 1
        next(i, j) = 2 * now(i, j) - next(i, j) + c(i, j) * (now(i - 1, j) + now(i + 1, j) &
                     + now(i, j - 1) + now(i, j + 1) - 4 * now(i, j))
      end do
    end do
  end subroutine
end program
