! The largest speed of particles that have many other fields. The twin has the speeds apart.
!
! limit: bandwidth
! rule: constant-stride
! shape: realistic
! slow: -O2
program kinetic
  implicit none
  type particle
    real(8) :: others(5)
#ifndef FIXED
    real(8) :: velocity(3)
#endif
  end type
  type(particle), allocatable :: particles(:)
  real(8) :: largest
  integer :: step, i, n
#ifdef FIXED
  real(8), allocatable :: velocities(:, :)
#define V(k) velocities(k, i)
#else
#define V(k) particles(i)%velocity(k)
#endif
  n = 4000000 + command_argument_count()
  allocate(particles(n))
#ifdef FIXED
  allocate(velocities(3, n))
#endif
  do i = 1, n
    particles(i)%others = 0
    V(:) = mod(i, 7)
  end do
  largest = 0
  do step = 1, 130
    do i = 1, n
      largest = max(largest, V(1)**2 + V(2)**2 + V(3)**2 + step)
    end do
  end do
  print '(es10.3)', largest + particles(1)%others(1)
end program
