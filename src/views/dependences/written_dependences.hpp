// The dependences that a loop's text spells out, such as that of `a[i] = a[i - 3] + 1`.
//
// An optimiser can remove such a dependence from the machine code, or hide its distance. It is
// still there for whoever puts a directive on the source.
#pragma once

#include "views/dependences/verdicts.hpp"

namespace eaves::views {

// Corrects the distances of the verdict's dependences, and adds those that the machine code has
// lost.
void add_written_dependences(const Model& model, LoopVerdict& verdict);

}  // namespace eaves::views
