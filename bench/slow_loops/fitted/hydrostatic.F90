! Pressure is integrated down each column of an atmosphere. The twin takes four columns at a time.
!
! limit: dependency-chain
! rule: dependency-chain
! shape: realistic
! slow: -O2 -march=native
#ifdef FIXED
#define WAYS 4
#else
#define WAYS 1
#endif
program hydrostatic
  implicit none
  integer, parameter :: levels = 600, columns = 48
  real(8) :: p(levels, columns), t(levels, columns)
  integer :: step, first, i, k
  t = 1d-4
  do step = 1, 7000
    p(1, :) = 1 + step * 1d-6
    do first = 1, columns, WAYS
      do i = 2, levels
        !GCC$ unroll 4
        do k = first, first + WAYS - 1
          p(i, k) = p(i - 1, k) * (1 + t(i, k) * (1 - 0.1d0 * p(i - 1, k)))
        end do
      end do
    end do
  end do
  print '(es10.3)', sum(p)
end program
