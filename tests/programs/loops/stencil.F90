! A Fortran loop nest: three additions and a multiplication a point.
!
! build: gfortran -O1
! expect relax: loops=2 calls=STEPS self_flop=4*STEPS*N**2
! expect loop in relax: line=columns calls=STEPS iterations=STEPS*N
! expect loop in relax: line=rows calls=STEPS*N iterations=STEPS*N**2 self_flop=4*STEPS*N**2
#define N 50
#define STEPS 4

subroutine relax(old, new)
  real(8), intent(in) :: old(0:N + 1, 0:N + 1)
  real(8), intent(inout) :: new(0:N + 1, 0:N + 1)
  do j = 1, N  ! @columns
    do i = 1, N  ! @rows
      new(i, j) = 0.25d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
    end do
  end do
end subroutine

program stencil
  real(8) :: a(0:N + 1, 0:N + 1) = 1, b(0:N + 1, 0:N + 1) = 0
  do k = 1, STEPS / 2
    call relax(a, b)
    call relax(b, a)
  end do
  print *, a(1, 1), b(N, N)
end program
