// Tests whether two figures that rest on time samples differ by more than chance would make them.
#pragma once

#include <cstdint>

namespace eaves::views {

struct Sampled {
  double value = 0;
  std::int64_t samples = 0;
  double whole = 0;  // as in Column
};

bool is_within_noise(const Sampled& a, const Sampled& b);

}  // namespace eaves::views
