// Finds, before a program runs, the functions that --loop can mean, so that only those are traced.
#pragma once

#include <string>
#include <vector>

namespace eaves::cli {

// The symbols of an executable that have code of FILE:LINE or of the function `name`, inlined or
// not, and their OpenMP bodies. Empty if its debug information has no such code.
std::vector<std::string> symbols_holding(const std::string& executable, const std::string& name);

}  // namespace eaves::cli
