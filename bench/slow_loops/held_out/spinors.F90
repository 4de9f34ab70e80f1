! Complex fields are multiplied and added, in vectors of 128 bits. The twin has the widest.
!
! limit: throughput
! rule: narrow-vectors
! shape: realistic
! slow: -O3 -march=native -mprefer-vector-width=128
! fixed: -O3 -march=native -mprefer-vector-width=512
program spinors
  implicit none
  real(4), allocatable :: ar(:), ai(:), br(:), bi(:), cr(:), ci(:)
  integer :: step, n
  n = 1280 + command_argument_count()
  allocate(ar(n), ai(n), br(n), bi(n), cr(n), ci(n))
  ar = 0.6
  ai = 0.3
  br = 1
  bi = 0.5
  cr = 0
  ci = 0
  do step = 1, 1200000
    br(1) = step * 1e-6
    cr = 0.5 * cr + ar * br - ai * bi
    ci = 0.5 * ci + ar * bi + ai * br
  end do
  print '(es10.3)', cr(7) + ci(7)
end program
