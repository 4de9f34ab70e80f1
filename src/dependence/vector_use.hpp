// How much of a vector a loop's own instructions use, and what in its code stands in the way.
#pragma once

#include "dependence/inductions.hpp"

namespace eaves::dependence {

// Stores count only in a loop without arithmetic. An instruction on whole vectors counts as scalar
// if its data are, as when it takes the absolute value of one number.
VectorUse vector_use_of(const ValueGraph& graph, const Inductions& inductions);

// Leaves `skips_vectors` unset, since that is about code which never ran.
Obstacles obstacles_of(const ValueGraph& graph, const Inductions& inductions);

}  // namespace eaves::dependence
