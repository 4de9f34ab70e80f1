! The norm of a residual is summed in one variable. The twin has eight.
!
! limit: dependency-chain
! rule: dependency-chain
! shape: realistic
! slow: -O2 -march=native -fno-tree-vectorize
#ifdef FIXED
#define WAYS 8
#else
#define WAYS 1
#endif
program residual
  implicit none
  real(8), allocatable :: r(:)
  real(8) :: sums(WAYS), total
  integer :: step, i, k, n
  n = 4000 + 8 * command_argument_count()
  allocate(r(n))
  r = 0.5d0
  total = 0
  do step = 1, 120000
    r(1) = step * 1d-5
    sums = 0
    do i = 0, n - WAYS, WAYS
      !GCC$ unroll 8
      do k = 1, WAYS
        sums(k) = sums(k) + r(i + k) * r(i + k)
      end do
    end do
    total = total + sqrt(sum(sums))
  end do
  print '(es10.3)', total
end program
