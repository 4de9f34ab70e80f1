! Pendulums swing, with a call of sin for each. The twin calls the vector version.
!
! limit: throughput
! rule: math-calls
! shape: realistic
! slow: -O2 -march=x86-64-v3 -fno-tree-vectorize
! fixed: -O3 -march=x86-64-v3 -ffast-math
program pendulums
  implicit none
  real(8), allocatable :: angle(:), speed(:)
  integer :: step, i, n
  n = 1500 + command_argument_count()
  allocate(angle(n), speed(n))
  angle = 0.7d0
  speed = 0
  do step = 1, 60000
    do i = 1, n
      speed(i) = speed(i) - 1d-3 * sin(angle(i))
      angle(i) = angle(i) + 1d-3 * speed(i)
    end do
  end do
  print '(es10.3)', angle(5)
end program
