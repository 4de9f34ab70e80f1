// gfortran gives no instruction the line of a DO that is vectorised, or that an OpenMP directive
// applies to. Such a loop would be named by a line of its body, or of the loop inside it. The
// source has the right one.
#pragma once

#include "collect/source/source_files.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// Moves each OpenMP loop of Fortran whose source can be read to the line of its DO.
void move_loops_to_do_lines(profile::Profile& profile, SourceFiles& sources);

}  // namespace eaves::collect
