// The rules of a Profile's tree, for one that comes from outside.
#pragma once

#include "profile/profile.hpp"

namespace eaves::profile {

// Whether parents come first, roots are called functions, and loop nodes name their loop.
bool is_well_formed(const Table<Node>& nodes);

}  // namespace eaves::profile
