! Fortran procedures have their source names, and each caller of one has a context.
!
! build: gfortran {-O0|-O1 -fno-inline}
! expect simulation > physics::advance: calls=1 self_flop=N
! expect simulation > external_step > physics::advance: calls=1 self_flop=3*N
! expect physics::advance: contexts=2 self_flop=4*N
! expect simulation > simulation::halve: calls=1 self_flop=1
! expect MAIN__: absent
#define N 1000

module physics
contains
  subroutine advance(x, steps)
    real(8) :: x
    integer :: steps
    do i = 1, steps
      x = x + 1.5d0
    end do
  end subroutine
end module

subroutine external_step(x)
  use physics
  real(8) :: x
  call advance(x, 3 * N)
end subroutine

program simulation
  use physics
  real(8) :: x = 0
  call advance(x, N)
  call external_step(x)
  call halve()
  print *, x
contains
  subroutine halve()
    x = x * 0.5d0
  end subroutine
end program
