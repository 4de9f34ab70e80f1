// The page's source lines and machine instructions.
#pragma once

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

// Lines that have text or weight, in the order of their files. `code` is a function that has work
// on the line, and the `callee_` columns have the work of what is called from it.
Table page_lines(const Model& model);
// What became of the `text` of each `file`, where that is known.
Table page_files(const Model& model);
Table page_disassembly(const Model& model);

}  // namespace eaves::views
