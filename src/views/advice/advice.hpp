// The advice view's part in the summary.
#pragma once

#include "views/model/model.hpp"
#include "views/report.hpp"

namespace eaves::views {

// The first three findings, in brief. Without any, the section is empty, and is not shown.
Section top_advice(const Model& model);

}  // namespace eaves::views
