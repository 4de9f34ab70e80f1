// A window is the interval in which one thread ran a row. The windows of a host's threads give the
// row's elapsed time and its number of concurrent threads.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "views/model/model.hpp"

namespace eaves::views {

struct Window {
  std::int64_t first_ns = std::numeric_limits<std::int64_t>::max();  // of its samples
  std::int64_t last_ns = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t samples = 0;

  Window& operator+=(const Window& other);
};

// The windows must be of one host, and there must be at least one.
Timing timing_of(std::span<const Window> windows);

}  // namespace eaves::views
