// The dots of a roofline: loops, and what functions do outside any loop. Each instruction is in
// one.
#pragma once

#include <vector>

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

CodeId dot_holding(const Model& model, ContextId id);
const Effort& dot_of(const Code& code);

// Sorts the codes, the hottest first. Unless the columns are to cover dots, they have total values.
TableOf<CodeId> dot_table(const Model& model, std::vector<CodeId> codes,
                          Covers covers = Covers::dot);

// What text should add about the roofs of the top rows; may be empty.
std::string roof_caveat(const Model& model, const TableOf<CodeId>& table);

}  // namespace eaves::views
