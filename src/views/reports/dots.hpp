// A dot is a point of the roofline: a loop's self, or what a function does outside its loops. Each
// instruction belongs to exactly one dot.
#pragma once

#include <vector>

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

CodeId dot_holding(const Model& model, ContextId id);
const TimedCost& dot_of(const Code& code);
// The time of MPI and of OpenMP's waiting is mostly spinning, whatever FLOPs they have.
bool is_on_roofline(const Code& code);

// Sorts the codes, the hottest first. Unless the columns are to cover dots, they have total values.
TableOf<CodeId> dot_table(const Model& model, std::vector<CodeId> codes,
                          Covers covers = Covers::dot);

// Returns a warning about the roofs of the rows that text shows, or an empty string.
std::string roof_caveat(const Model& model, const TableOf<CodeId>& table);

}  // namespace eaves::views
