// Which function or loop of one result is which of another.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "views/model.hpp"

namespace eaves::views {

// A function's name in A, and its name in B.
using Rename = std::pair<std::string, std::string>;

// For each code of `b`, its partner in `a`, if it has one. No two have the same.
//
// Functions are paired by name. The loops of paired functions are aligned in source order, by their
// nesting, text and place in the function, so that lines may shift and loops may come and go.
eaves::Table<CodeId, Code> partners_in(const Model& a, const Model& b,
                                       const std::vector<Rename>& renames);

}  // namespace eaves::views
