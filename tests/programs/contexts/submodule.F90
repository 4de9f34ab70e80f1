! A procedure that a submodule implements has the name of its module.
!
! build: gfortran -O0 {-g|-g0}
! expect fields::double_all: self_flop=N
#define N 500

module fields
  interface
    module subroutine double_all(x)
      real(8) :: x(N)
    end subroutine
  end interface
end module

submodule (fields) details
contains
  module procedure double_all
    x = x + x
  end procedure
end submodule

program user
  use fields
  real(8) :: x(N) = 1
  call double_all(x)
end program
