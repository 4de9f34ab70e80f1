// How well the floating-point arithmetic of hot code uses vectors and fused multiply-adds.
#pragma once

#include <cstdint>
#include <span>

#include "analysis/listing.hpp"

namespace eaves::analysis {

// The arithmetic of the width that most instructions have. That in extended precision is left out,
// because it has no vector form.
struct Arithmetic {
  isa::Width width = isa::Width::scalar;
  std::int64_t flop = 0;
  std::int64_t instructions = 0;
};
Arithmetic main_arithmetic_of(std::span<const profile::Mix> mixes, isa::FlopRule rule);

// At most so many multiplies have an add of their own width and precision.
std::int64_t fusable_pairs(std::span<const profile::Mix> mixes);

// How the arithmetic of one source loop divides between its widest vectors and its remainder.
struct Remainder {
  int lanes = 0;  // of the widest vectors
  std::int64_t instructions = 0;
  std::int64_t operations = 0;
  std::int64_t left_over = 0;  // operations in code that has only narrower vectors
};
// `versions` are all machine loops that were made of the same source loop as `loop`. The straight
// code `around` them counts where it has the same lines, since compilers unroll a short remainder,
// or a short vector loop, altogether.
Remainder remainder_of(const Listing& loop, std::span<const Listing* const> versions,
                       const Listing* around);

}  // namespace eaves::analysis
