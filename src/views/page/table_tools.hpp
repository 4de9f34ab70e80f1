// Ways to cut and combine the tables of the views for the page.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "views/table.hpp"

namespace eaves::views {

using Fields = std::vector<std::pair<std::string, Cell>>;

// A table of one row.
Table record(const Fields& fields);

// Each row of `parents`, followed by its rows of `children`. Those come in the order of their
// parents, which `parent_of` gives. A column that only one of the tables has is null in the other's
// rows. Both tables must have identities.
Table two_levels(const Table& parents, const Table& children, const PerRow<std::size_t>& parent_of);

}  // namespace eaves::views
