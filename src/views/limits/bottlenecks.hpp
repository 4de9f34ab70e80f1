// The parts of the bottlenecks view that other views show too.
#pragma once

#include <vector>

#include "views/report.hpp"

namespace eaves::views {

// The accounts of those of `codes` that took time, with their evidence.
Section accounts_section(const Model& model, std::vector<CodeId> codes);

}  // namespace eaves::views
