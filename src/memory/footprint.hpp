// Counts distinct cache lines in a fixed kilobyte, to within about 3%: a HyperLogLog sketch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace eaves::memory {

class Footprint {
 public:
  void add(std::uint64_t line) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t hash = line * odd;
    hash = (hash ^ hash >> 32) * odd;
    hash = (hash ^ hash >> 29) * odd;
    std::uint8_t& rank = ranks_[hash >> (64 - index_bits)];
    rank = std::max(rank, static_cast<std::uint8_t>(std::countl_zero(hash << index_bits | 1) + 1));
  }

  // Takes in the lines of `other`.
  Footprint& operator|=(const Footprint& other);
  [[nodiscard]] std::int64_t bytes() const;

 private:
  static constexpr unsigned index_bits = 10;

  std::array<std::uint8_t, 1U << index_bits> ranks_{};
};

}  // namespace eaves::memory
