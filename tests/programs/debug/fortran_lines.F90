! So it does for Fortran.
!
! build: gfortran -O1 -fno-inline {-gdwarf-5|-gdwarf-4|-gsplit-dwarf|-gz|-fuse-ld=gold|-fuse-ld=lld}
! expect sums > series::accumulate: self_flop=2*N
! expect loop in series::accumulate: line=loop calls=1 iterations=N
! expect line addition: flop=N
! expect line product: flop=N
#define N 1000

module series
contains
  subroutine accumulate(total, term)
    real(8) :: total, term
    do i = 1, N  ! @loop
      total = total + term  ! @addition
      term = term * 0.75d0  ! @product
    end do
  end subroutine
end module

program sums
  use series
  real(8) :: total = 0, term = 1
  call accumulate(total, term)
  print *, total
end program
