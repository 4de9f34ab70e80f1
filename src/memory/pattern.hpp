// The types of access, and how the copies that a compiler makes of one access add up to its stride.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/id.hpp"

namespace eaves::memory {

// Ordered from the cheapest to the most costly.
enum class Pattern : std::uint8_t { uniform, unit, constant, irregular, gather };
inline constexpr std::array<std::string_view, 5> pattern_names{"uniform", "unit", "constant",
                                                               "irregular", "gather"};

// Classifies a regular stride.
Pattern pattern_of(std::int64_t stride_bytes, std::int64_t element_bytes);

// One instruction, in some iteration of its loop.
struct Copy {
  Address address;
  std::uint64_t bytes;
};

// The next two take instructions whose addresses all move by `step` bytes per iteration, which is
// not 0.

// Whether together they leave no byte out.
bool is_dense(std::span<const Copy> copies, std::int64_t step);

// Into how many equal parts they divide the step: how often the loop was unrolled.
std::int64_t unrolling_of(std::span<const Copy> copies, std::int64_t step);

}  // namespace eaves::memory
