! The forward sweep of many tridiagonal systems. The twin sweeps four at a time.
!
! limit: dependency-chain
! rule: dependency-chain
! shape: realistic
#ifdef FIXED
#define WAYS 4
#else
#define WAYS 1
#endif
program thomas
  implicit none
  integer, parameter :: n = 250, systems = 128
  real(8) :: b(n, systems), c(n, systems), d(n, systems)
  integer :: step, first, i, k
  b = 4
  c = 0.25d0
  d = 1
  do step = 1, 3000
    do first = 1, systems, WAYS
      do i = 2, n
        !GCC$ unroll 4
        do k = first, first + WAYS - 1
          c(i, k) = 1 / (b(i, k) - c(i - 1, k))
          d(i, k) = (1 + d(i - 1, k)) * c(i, k)
        end do
      end do
    end do
  end do
  print '(es10.3)', sum(d)
end program
