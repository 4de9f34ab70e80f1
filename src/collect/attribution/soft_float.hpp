// Quad precision, which x86 has no instructions for. Compilers call the routines of libgcc or
// compiler-rt instead, and those use a few floating-point instructions only to raise exceptions.
#pragma once

#include "collect/layout/bodies.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// Counts each call of an arithmetic routine as a `quad` operation, and moves the floating-point
// instructions inside all such routines to the class `other`. The tallies, mixes and lines of
// `profile` must be finished.
void count_soft_float(profile::Profile& profile, const Bodies& bodies);

}  // namespace eaves::collect
