// What the code did over all contexts and threads: by source line, and for hot code by instruction.
#pragma once

#include <vector>

#include "collect/layout/bodies.hpp"
#include "collect/source/line_sums.hpp"
#include "collect/source/user_lines.hpp"

namespace eaves::collect {

// Adds everything but PLT stubs to `lines`, and returns the disassembly of the hot loops and
// functions. That has a fixed limit, however long the program ran.
std::vector<profile::Disassembly> list_code(const Bodies& bodies, UserLines& user_lines,
                                            LineSums& lines);

}  // namespace eaves::collect
