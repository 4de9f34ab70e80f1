// The tables of the page that are not simply a view; see page_data.hpp.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "views/model/mix.hpp"
#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

Cell nested(Table table);
Cell code_cell(CodeId code);

// Drops the columns with these keys.
Table without(Table table, std::initializer_list<std::string_view> keys);
// Drops the figures of add_figure_columns() that the page does not show, and adds the trip count.
Table figures_for_page(Table table);
// Adds a column `code`, taken from the identities of the rows.
Table with_code(Table table);
// Replaces the columns that describe a function or loop by `code`.
Table by_code(Table table);

// The contexts that weigh more than `least_weight`, parents first. The rest under each parent are
// summed in a row whose `folded` says how many they are. `parent`, a row, and `context`, the number
// in an id, are given as distances from the number of their own row.
Table page_contexts(const Model& model, double least_weight);

// FLOPs by precision, width and class.
Table page_splits(const MixFigures& figures);
// Instruction mix, rates and roofs of the `most` heaviest codes and contexts. `splits` are of self
// FLOPs if there are any, and then `total_splits` has those of the total if that differs.
Table page_analytics(const Model& model, std::size_t most);

// Roofline dots of total values.
Table page_total_dots(const Model& model, std::size_t most);
// Lists the roofs for each number of threads that was measured, or that ran a dot.
Table page_roofs(const Model& model);

}  // namespace eaves::views
