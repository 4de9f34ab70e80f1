// Matches the loops of two results.
#pragma once

#include "views/partners/places.hpp"

namespace eaves::views {

// For each function and machine loop of each side, a key of what it is in the source. All copies of
// a source loop have the same key, also those that have no partner of their own.
using SourceKeys = Both<eaves::Table<SharedKey, Code>>;

// Adds the loops of paired functions to `pairs`. A loop is recognised by the lines that ran in it,
// by the line that names it and by its place in its nest. The naming line alone is not enough, as
// it can change with the compiler's options.
SourceKeys pair_loops(const Models& models, const Places& places, CodePairs& pairs);

}  // namespace eaves::views
