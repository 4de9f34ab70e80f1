// What the code did over all contexts and threads: by source line, and for hot code by instruction.
#pragma once

#include <vector>

#include "collect/layout/bodies.hpp"
#include "collect/source/line_sums.hpp"
#include "collect/source/user_lines.hpp"

namespace eaves::collect {

// Adds everything but PLT stubs to `lines`, and gives `profile` the instructions, blocks and edges
// of the hot loops and functions. Their number has a fixed limit, however long the program ran.
void list_code(const Bodies& bodies, UserLines& user_lines, LineSums& lines,
               profile::Profile& profile);

}  // namespace eaves::collect
