// Matches the functions and groups of two results.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "views/partners/sides.hpp"

namespace eaves::views {

// A function's name in A, and its name in B.
using Rename = std::pair<std::string, std::string>;

// Functions are paired by name. Namesakes are told apart by parameters, file, module and source
// text. So are lambdas, since the number in a lambda's name changes when another is added above it.
CodePairs pair_functions(const Models& models, const std::vector<Rename>& renames);

}  // namespace eaves::views
