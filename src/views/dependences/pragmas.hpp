// Writes the OpenMP directive for a loop, with the clauses that it needs.
#pragma once

#include <string>

#include "views/dependences/verdicts.hpp"

namespace eaves::views {

// Each is empty if the loop's dependences forbid it, or if no clause can express one of its
// variables.
std::string simd_pragma(const Model& model, const LoopVerdict& verdict);
std::string parallel_pragma(const Model& model, const LoopVerdict& verdict);

}  // namespace eaves::views
