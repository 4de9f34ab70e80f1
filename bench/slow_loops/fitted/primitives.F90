! The primitive variables of a gas, each divided by the density. The twin divides once.
!
! limit: divider
! rule: division
! shape: realistic
#ifdef FIXED
#define BY_DENSITY * (1 / q(i, 1))
#else
#define BY_DENSITY / q(i, 1)
#endif
program primitives
  implicit none
  integer, parameter :: n = 408
  real(8) :: q(n, 5), w(n, 4)
  integer :: step, i
  q = 1.5d0
  do step = 1, 1000000
    do i = 1, n
      w(i, 1) = q(i, 2) BY_DENSITY
      w(i, 2) = q(i, 3) BY_DENSITY
      w(i, 3) = q(i, 4) BY_DENSITY
      w(i, 4) = q(i, 5) BY_DENSITY - 0.5d0 * (w(i, 1)**2 + w(i, 2)**2 + w(i, 3)**2)
    end do
    q(mod(step, n) + 1, 1) = 2 + w(n, 4) * 1d-3
  end do
  print '(es10.3)', sum(w)
end program
