// When one thread ran a row, and what follows for several threads that share a clock.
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

// Of one host. There must be at least one window.
Pace pace_of(std::span<const Window> windows);

}  // namespace eaves::views
