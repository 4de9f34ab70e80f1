// The displacement of a jump in the code cache, to be filled in or changed later.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct Hole {
  Address end = 0;  // of the jump
  bool is_short = false;

  // One store, so a thread that is running through a jump within one cache line takes either the
  // old way or the new.
  void aim(Address target) const {
    const auto distance = static_cast<std::int32_t>(target - end);
    if (!is_short)
      asm volatile("movl %1, (%0)" ::"r"(end - sizeof distance), "r"(distance) : "memory");
    else if (distance == static_cast<std::int8_t>(distance))
      *pointer_to<std::int8_t>(end - 1) = static_cast<std::int8_t>(distance);
    else
      throw std::logic_error("a short jump in a probe is out of reach");
  }
};

}  // namespace eaves::engine
