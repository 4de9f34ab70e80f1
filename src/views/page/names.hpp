// What the page needs in order to keep rows apart whose names are alike; see distinctions.hpp.
#pragma once

#include <span>

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

// A model, and the weight that its functions must exceed to be on the page.
struct ShownFunctions {
  const Model* model;
  double least_weight;
};

// Has the `name` and the distinguishing `words` of each function that has any.
Table page_distinctions(std::span<const ShownFunctions> sides);

// Adds a column `twin`, which tells apart the rows that have the same cells in `keys`, by the
// identifiers of their labels.
Table with_twins(Table table, std::initializer_list<std::string_view> keys);

}  // namespace eaves::views
