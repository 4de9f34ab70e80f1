// Gives each Python line the work of the native code that it called.
#pragma once

#include "collect/source/line_sums.hpp"

namespace eaves::collect {

// The profile has all its nodes, tallies and mixes.
void add_native_work_to_python_lines(const profile::Profile& profile, LineSums& lines);

}  // namespace eaves::collect
