// Matches the memory accesses of two results.
#pragma once

#include <map>

#include "views/partners/loop_partners.hpp"

namespace eaves::views {

// For each access that has a partner, on either side, a key that only those two have. Partners lie
// in the same source loop and on the same line, and have the same direction and variable.
std::map<const profile::Access*, SharedKey> pair_accesses(const Models& models,
                                                          const Places& places,
                                                          const SourceKeys& keys);

}  // namespace eaves::views
