! Variables that each OpenMP thread has a copy of.
module scratch
  real(8) :: buffer(1024)
  !$omp threadprivate(buffer)
end module

program main
  use scratch
  real(8) :: first(1024), second(1024)
  common /pair/ first, second
  !$omp threadprivate(/pair/)
  !$omp parallel num_threads(2)
  do i = 1, 1024
    second(i) = buffer(i) + i  ! @sum
  end do
  !$omp end parallel
end program
