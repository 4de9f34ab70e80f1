#include "memory/footprint.hpp"

#include <cmath>

#include "memory/geometry.hpp"

namespace eaves::memory {

Footprint& Footprint::operator|=(const Footprint& other) {
  for (std::size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
  return *this;
}

std::int64_t Footprint::bytes() const {
  constexpr double bias = 0.7205;
  constexpr double most_lines = 0x1p50;
  const auto size = static_cast<double>(ranks_.size());
  double sum = 0;
  for (const std::uint8_t rank : ranks_) sum += std::ldexp(1.0, -rank);
  double lines = bias * size * size / sum;
  // While some registers of the sketch are still empty, their number gives the better estimate.
  const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
  if (empty != 0 && lines < 3 * size) lines = size * std::log(size / empty);
  return std::llround(std::min(lines, most_lines)) * static_cast<std::int64_t>(line_bytes);
}

}  // namespace eaves::memory
