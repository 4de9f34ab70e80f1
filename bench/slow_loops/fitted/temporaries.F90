! A solver allocates its work array in each call. The twin keeps it.
!
! limit: page-faults
! rule: page-faults
! shape: realistic
program temporaries
  implicit none
  integer, parameter :: n = 5000000
  real(8), allocatable :: u(:), flux(:)
  integer :: step
  allocate(u(n))
  u = 1
  u(1) = 2
  do step = 1, 30
    if (.not. allocated(flux)) allocate(flux(n))
    flux(2:n) = 0.1d0 * (u(2:n) - u(1:n - 1))
    u(2:n) = u(2:n) - flux(2:n)
#ifndef FIXED
    deallocate(flux)
#endif
  end do
  print '(es10.3)', u(3)
end program
