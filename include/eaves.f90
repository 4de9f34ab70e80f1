! Tells Eaves which parts of a program to measure. Compile this file with the program; there is no
! library to link.
!
! Fortran has no inline assembly, so each procedure writes to a negative descriptor that Eaves
! recognises. Outside Eaves the kernel refuses that at once, and nothing is written.
module eaves
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_intptr_t, c_size_t
  implicit none
  private
  public :: eaves_pause, eaves_resume, eaves_begin, eaves_end

  interface
    function c_write(descriptor, bytes, length) bind(c, name="write")
      import :: c_char, c_int, c_intptr_t, c_size_t
      integer(c_int), value :: descriptor
      character(kind=c_char), intent(in) :: bytes(*)
      integer(c_size_t), value :: length
      integer(c_intptr_t) :: c_write
    end function
  end interface

contains

  ! Stops measuring, in all threads of the process.
  subroutine eaves_pause()
    call eaves_mark(int(z'222', c_int), "")
  end subroutine

  subroutine eaves_resume()
    call eaves_mark(int(z'111', c_int), "")
  end subroutine

  ! What the calling thread does until eaves_end(name) gets a row of its own. Regions may nest.
  subroutine eaves_begin(name)
    character(*), intent(in) :: name
    call eaves_mark(int(z'ea5e1', c_int), name)
  end subroutine

  subroutine eaves_end(name)
    character(*), intent(in) :: name
    call eaves_mark(int(z'ea5e2', c_int), name)
  end subroutine

  subroutine eaves_mark(tag, name)
    integer(c_int), intent(in) :: tag
    character(*), intent(in) :: name
    integer(c_intptr_t) :: refusal
    refusal = c_write(-(2**30 + tag), name, len(name, c_size_t))
  end subroutine

end module
