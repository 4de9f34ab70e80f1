// The columns of a loop's verdict that several views share.
#pragma once

#include <memory>

#include "views/dependences/verdicts.hpp"
#include "views/table.hpp"

namespace eaves::views {

// Adds verdict, safe_lanes, threads_safe, vector_efficiency and obstacle. All are null for a
// function.
void add_verdict_columns(Table& table, const Model& model,
                         const std::shared_ptr<const Verdicts>& verdicts,
                         const PerRow<CodeId>& code);

}  // namespace eaves::views
