#pragma once

#include <cstdint>

namespace eaves {

// Gives zero if `whole` is zero.
constexpr double ratio(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace eaves
