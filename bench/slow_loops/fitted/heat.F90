! A stencil of five points on a grid that fits L2, not vectorised. The twin is.
!
! limit: throughput
! rule: scalar-loop
! shape: realistic
! slow: -O2
! fixed: -O3 -march=native -mprefer-vector-width=512
program heat
  implicit none
  real(8), allocatable :: u(:, :), v(:, :)
  integer :: step, n
  n = 330 + command_argument_count()
  allocate(u(n, 100), v(n, 100))
  u = 1
  u(:, 1) = 2
  v = u
  do step = 1, 12000
    call diffuse(u, v, n)
    call diffuse(v, u, n)
  end do
  print '(es10.3)', sum(u)
contains
  subroutine diffuse(old, new, n)
    integer, intent(in) :: n
    real(8), intent(in) :: old(n, 100)
    real(8), intent(inout) :: new(n, 100)
    integer :: i, j
    do j = 2, 99
      do i = 2, n - 1
        new(i, j) = 0.6d0 * old(i, j) &
          + 0.1d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
      end do
    end do
  end subroutine
end program
