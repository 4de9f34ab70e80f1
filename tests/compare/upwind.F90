! A nest whose loops gfortran names by other lines of their body, depending on its options.
module scheme
contains
  subroutine limit(n, field, slope, width)
    integer :: n, row, column
    real(8) :: field(n, n), slope(n, n), width(n), across, down
    !$omp parallel do private(across, down)
    do column = 1, n - 1
      !$omp simd
      do row = 1, n - 1
        across = (field(row + 1, column) - field(row, column)) / width(row)
        down = (field(row, column + 1) - field(row, column)) / (width(column) + width(column + 1))
        if (across > 0 .or. down > 0) then
          slope(row, column) = 0
        else
          across = max(1d-9, abs(across))
          slope(row, column) = min(sqrt(across * across + down * down), width(column) / across)
        end if
      end do
    end do
  end subroutine
end module

program upwind
  use scheme
  real(8), allocatable :: field(:, :), slope(:, :), width(:)
  n = 257 + command_argument_count()
  allocate (field(n, n), slope(n, n), width(n), source=1d0)
  call limit(n, field, slope, width)
  print *, slope(2, 2)
end program
