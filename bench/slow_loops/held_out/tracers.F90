! A routine allocates its work array anew in each step. The twin keeps it.
!
! limit: page-faults
! rule: page-faults
! shape: realistic
program tracers
  implicit none
  real(8), allocatable :: q(:, :), flux(:, :)
  integer :: step, n
  n = 2300 + command_argument_count()
  allocate(q(n, n))
  q = 1
  do step = 1, 30
    if (.not. allocated(flux)) allocate(flux(n, n))
    flux(2:, :) = 0.1d0 * (q(2:, :) - q(:n - 1, :))
    q(2:, :) = q(2:, :) - flux(2:, :)
#ifndef FIXED
    deallocate(flux)
#endif
  end do
  print '(es10.3)', q(7, 9)
end program
