// Turns a copy into vector code, to time what vectorising or wider vectors can gain in the core.
#pragma once

#include <optional>

#include "experiment/copy.hpp"

namespace eaves::experiment {

struct Widened {
  Copy copy;
  int factor;  // it does the work of so many of the original
};
// All data move and are computed on in vectors of `bytes`. Elements that are not neighbours in
// memory are still loaded and stored one at a time. The result needs AVX. There is none for
// code with an integer division or an atomic instruction.
std::optional<Widened> widened(const Copy& copy, int bytes, OperationPool& pool);

}  // namespace eaves::experiment
