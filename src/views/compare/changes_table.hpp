// A comparison laid out for people: the rows that changed most come first, and the main figure of
// each side stands beside the operation.
#pragma once

#include <string>
#include <string_view>

#include "views/compare/compare.hpp"

namespace eaves::views {

// Under the operations A and B, which show no change, the heaviest rows come first.
Table changes_table(const Comparison& comparison, std::string_view operation);

std::string capitalised(std::string_view text);

}  // namespace eaves::views
