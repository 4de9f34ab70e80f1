// The page's tables that have a row for each process beneath a row for all of them.
#pragma once

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

// What the balance view needs of `model`, with its members joined by node or all into one.
Model with_joined_members(const Model& model, Members kind);

// Each function with its spread over the members of `model`, followed by the share of each member.
// A share has the index of its member as `position`. `together` is the model with one member.
Table page_balance(const Model& model, const Model& together);

// Each collective operation, followed by its ranks. `position` is the operation's or rank's name.
Table page_collectives(const Model& model);

}  // namespace eaves::views
