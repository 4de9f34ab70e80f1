! Forward substitution with a bidiagonal matrix. The twin takes four right-hand sides at a time.
!
! limit: dependency-chain
! rule: dependency-chain
! shape: realistic
! slow: -O2 -fno-tree-vectorize
#ifdef FIXED
#define WAYS 4
#else
#define WAYS 1
#endif
program substitution
  implicit none
  integer, parameter :: n = 700, sides = 8
  real(8) :: x(n, sides), b(n, sides), lower(n), inverse(n)
  integer :: step, first, i, k
  b = 1
  lower = 0.3d0
  inverse = 0.8d0
  do step = 1, 40000
    x(1, :) = step
    do first = 1, sides, WAYS
      do i = 2, n
        !GCC$ unroll 4
        do k = first, first + WAYS - 1
          x(i, k) = (b(i, k) - lower(i) * x(i - 1, k)) * inverse(i)
        end do
      end do
    end do
  end do
  print '(es10.3)', sum(x)
end program
