! Five species are each divided by the density of their cell. The twin divides once.
!
! limit: divider
! rule: division
! shape: realistic
! slow: -O2
program fractions
  implicit none
  real(8), allocatable :: mass(:, :), y(:, :), rho(:)
  integer :: step, i, k, n
  n = 400 + command_argument_count()
  allocate(mass(5, n), y(5, n), rho(n))
  mass = 0.2d0
  rho = 1.1d0
  do step = 1, 200000
    rho(1) = 1 + step * 1d-6
    do i = 1, n
      !GCC$ unroll 5
      do k = 1, 5
#ifdef FIXED
        y(k, i) = mass(k, i) * (1 / rho(i))
#else
        y(k, i) = mass(k, i) / rho(i)
#endif
      end do
    end do
  end do
  print '(es10.3)', sum(y)
end program
