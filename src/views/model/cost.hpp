// Arithmetic on costs, and a compact form of them, both derived from the table of metrics. The
// loops over that table are unrolled, so they compile to what one would write field by field.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "views/model/metrics.hpp"

namespace eaves::views {

inline Cost& operator+=(Cost& sum, const Cost& part) {
#pragma GCC unroll 64
  for (const Metric& metric : metrics) sum.*metric.field += part.*metric.field;
  return sum;
}

// The part of a Cost whose metrics have a trait or, if `wanted` is false, lack it. It converts from
// a Cost, whose other metrics are dropped, and back to one in which they are zero.
template <Metric::Trait trait, bool wanted = true>
class PackedCost {
 public:
  PackedCost() = default;
  explicit PackedCost(const Cost& cost) {
#pragma GCC unroll 64
    for (std::size_t i = 0; i < size; ++i) values_[i] = cost.*fields[i];
  }

  [[nodiscard]] Cost cost() const {
    Cost cost;
#pragma GCC unroll 64
    for (std::size_t i = 0; i < size; ++i) cost.*fields[i] = values_[i];
    return cost;
  }

  PackedCost& operator+=(const PackedCost& other) {
    std::ranges::transform(values_, other.values_, values_.begin(), std::plus{});
    return *this;
  }
  PackedCost& operator-=(const PackedCost& other) {
    std::ranges::transform(values_, other.values_, values_.begin(), std::minus{});
    return *this;
  }
  bool operator==(const PackedCost&) const = default;
  [[nodiscard]] std::int64_t least() const { return std::ranges::min(values_); }

 private:
  static constexpr auto is_kept = [](const Metric& metric) { return metric.has(trait) == wanted; };
  static constexpr std::size_t size = std::ranges::count_if(metrics, is_kept);
  static constexpr auto fields = [] {
    std::array<CostField, size> kept{};
    auto next = kept.begin();
    for (const Metric& metric : metrics) {
      if (is_kept(metric)) *next++ = metric.field;
    }
    return kept;
  }();

  std::array<std::int64_t, size> values_{};
};

using DenseCost = PackedCost<Metric::dense>;
using SparseCost = PackedCost<Metric::dense, false>;
using MemberCost = PackedCost<Metric::by_member>;
using LineCost = PackedCost<Metric::by_line>;

}  // namespace eaves::views
