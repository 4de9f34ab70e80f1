// Time in blocking system calls is no CPU time, so the hottest rows do not show it.
#pragma once

#include "views/report.hpp"

namespace eaves::views {

// Lists the program's functions that were blocked for much of the run, if any. Waiting inside MPI
// and OpenMP is left to the waits view.
Section blocked_section(const Model& model);

}  // namespace eaves::views
