! Each type of access but the gather, and each kind of variable that Fortran has.
module grid
  implicit none
  integer, parameter :: n = 4096, width = 64
  real(8) :: pressure(n)
  integer :: order(n)
  real(8), volatile :: factor = 2
contains
  subroutine unit(out, in, size)
    integer :: size, i
    real(8) :: out(size), in(size)
    do i = 1, size
      out(i) = in(i) + 1  ! @unit
    end do
  end subroutine

  subroutine uniform(out, size)
    integer :: size, i
    real(8) :: out(size)
    do i = 1, size
      out(i) = factor  ! @uniform
    end do
  end subroutine

  subroutine row(matrix, side)
    integer :: side, j
    real(8) :: matrix(side, side)
    do j = 1, side
      matrix(2, j) = 1  ! @constant
    end do
  end subroutine

  integer function chase(size)
    integer :: size, i
    chase = 1
    do i = 1, size
      chase = order(chase)  ! @irregular
    end do
  end function
end module

program patterns
  use grid
  implicit none
  real(8) :: before(16), density(n), total
  common /state/ before, density
  real(8), allocatable :: matrix(:, :)
  integer :: i, size

  size = n + command_argument_count()
  allocate(matrix(width, width))  ! @allocate
  order = [(modulo((i - 1) * 1229 + 351, n) + 1, i = 1, n)]
  total = 0
  do i = 1, 6
    call step()
  end do
  print *, total
contains
  subroutine step()
    real(8) :: local(n)
    call unit(local, pressure, size)
    call uniform(density, size)
    call row(matrix, size / width)
    total = total + chase(size) + local(7)
  end subroutine
end program
