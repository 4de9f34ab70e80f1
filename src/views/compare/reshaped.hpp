// Finds the dots (dots.hpp) whose own work is not the same part of the source on both sides.
//
// A loop's self values leave out its inner loops and the functions that it calls, but hold what was
// inlined into it. So they jump when an inner loop is unrolled or a call is inlined, although no
// work came or went. The same holds for what a function does outside its loops.
#pragma once

#include <set>

#include "views/partners/loop_partners.hpp"

namespace eaves::views {

// The source keys of those dots.
std::set<SharedKey> reshaped_dots(const Models& models, const SourceKeys& keys);

}  // namespace eaves::views
