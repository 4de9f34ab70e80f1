// Finds, before a program runs, the functions that --loop can mean, so that only those are traced.
#pragma once

#include <string>
#include <vector>

#include "launch/program.hpp"

namespace eaves::cli {

// The symbols that have code of FILE:LINE or of the function `name`, inlined or not, and their
// OpenMP bodies. They are the executable's, or if it has none those of its libraries.
std::vector<std::string> symbols_holding(const launch::Program& program, const std::string& name);

}  // namespace eaves::cli
