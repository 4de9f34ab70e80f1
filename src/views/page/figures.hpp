// Tells the page which figures a function, a loop or a context has. Their titles, units and rules
// for adding up come with the columns themselves.
#pragma once

#include "views/table.hpp"

namespace eaves::views {

// A record. Its table `all` has a row for each figure, from left to right, with the keys of its
// `self` and `total` columns and, if it has both, a `title`. The lists `surveyColumns` and
// `profileColumns` have the keys that those tabs open with, the most important first.
Table page_figures(bool has_mpi);

}  // namespace eaves::views
