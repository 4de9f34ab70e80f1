// These tables let the page open and close groups of functions by choosing rows.
#pragma once

#include <string>
#include <vector>

#include "views/model/grouping.hpp"
#include "views/partners/partners.hpp"
#include "views/table.hpp"

namespace eaves::views {

// For each code, the group of its function; empty for a function that is in none.
using GroupNames = eaves::Table<std::string, Code>;
GroupNames group_names(const Model& model, const Grouping& grouping);

// The calls that weigh more than `least_weight`: between functions, between groups, and from either
// to the other. An end is a code in `caller` or `callee`, or else a name in `caller_group` or
// `callee_group`. The page picks the rows whose ends it shows.
Table page_edges(const Model& model, const GroupNames& groups, double least_weight);

// With groups closed, a row of the call tree is the sum of several contexts, and has a noise of its
// own. This has a row for each choice of `closed` groups. Its table `rows` has the
// `keys_within_noise` of the sums that have any, and one `context` of B that is in the sum.
//
// All choices are there if the groups are few, and otherwise `first_choice` and that of all groups.
Table page_grouped_noise(const std::shared_ptr<const Partners>& partners,
                         const Both<GroupNames>& groups,
                         const std::vector<std::string>& first_choice);

}  // namespace eaves::views
