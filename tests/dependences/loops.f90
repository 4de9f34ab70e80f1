! The same for Fortran, which declares every variable outside its loops.
module fields
  implicit none
  integer, parameter :: most = 4096, side = 320
  real(8) :: u(side, side), v(side, side), p(most), q(most), r(most)
  integer :: cell(most), tally(16), first(side + 1)
end module

subroutine relax(m)
  use fields
  integer :: m, i, j
  do j = 2, m - 1  ! @ independent
    do i = 2, m - 1  ! @ independent
      v(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
    end do
  end do
end subroutine

subroutine gauss_seidel(m)
  use fields
  integer :: m, i, j
  do j = 2, m - 1  ! @ dependent RAW 1 fields::u
    do i = 2, m - 1  ! @ dependent RAW 1 fields::u
      u(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
    end do
  end do
end subroutine

subroutine lagged(x, n)
  integer :: n, i
  real(8) :: x(n)
  do i = 6, n  ! @ dependent RAW 5 fields::p
    x(i) = 0.5d0 * x(i - 5) + 1
  end do
end subroutine

subroutine temporaries(n)
  use fields
  integer :: n, i
  real(8) :: t, s
  do i = 1, n  ! @ independent
    t = q(i) * r(i)
    s = t + 1
    p(i) = t / s
  end do
end subroutine

function residual(n) result(worst)
  use fields
  integer :: n, i
  real(8) :: worst
  worst = 0
  do i = 1, n  ! @ reduction RAW 1 worst operator=max
    worst = max(worst, abs(p(i) - q(i)))
  end do
end function

function dot(n) result(s)
  use fields
  integer :: n, i
  real(8) :: s
  s = 0
  do i = 1, n  ! @ reduction RAW 1 s operator=+
    s = s + q(i) * r(i)
  end do
end function

subroutine deposit(n)
  use fields
  integer :: n, i
  do i = 1, n  ! @ reduction RAW 2 fields::tally role=bins
    tally(cell(i)) = tally(cell(i)) + 1
  end do
end subroutine

subroutine sparse(m)
  use fields
  integer :: m, i, k
  real(8) :: s
  do i = 1, m  ! @ independent
    s = 0
    do k = first(i), first(i + 1) - 1
      s = s + q(k) * r(cell(k))
    end do
    p(i) = s
  end do
end subroutine

subroutine square(i)
  use fields
  integer :: i
  p(i) = q(i)**2
end subroutine

subroutine apply(action, n)
  external :: action
  integer :: n, i
  do i = 1, n  ! @ independent
    call action(i)
  end do
end subroutine

program loops
  use fields
  implicit none
  real(8), external :: residual, dot
  external :: square
  integer :: n, m, i
  n = most - command_argument_count()
  m = side - command_argument_count()
  u = 1
  q = [(1d0 / i, i = 1, most)]
  r = [(mod(i, 5), i = 1, most)]
  cell = [(1 + mod(i, 2) + 2 * mod(i * i / 7, 8), i = 1, most)]
  first = [(1 + 6 * i + mod(i * i, 5), i = 0, side)]
  call relax(m)
  call gauss_seidel(m)
  call lagged(p, n)
  call temporaries(n)
  call deposit(n)
  call sparse(m)
  call apply(square, n)
  print *, residual(n), dot(n), sum(tally), v(2, 2)
end program
