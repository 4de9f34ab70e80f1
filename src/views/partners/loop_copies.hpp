// Matches the machine loops that a compiler made of a source loop, once the source loops are
// paired.
#pragma once

#include "views/partners/source_loops.hpp"

namespace eaves::views {

// Pairs the busiest copies if they do about the same share of the loop's work, and the others if
// both sides have equally many.
void pair_copies(const Models& models, Both<const SourceLoop*> loops, const Places& places,
                 CodePairs& pairs);

}  // namespace eaves::views
