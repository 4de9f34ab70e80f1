// Parts of jumps in the code cache, to be filled in or changed later.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct PatchSite {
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

// As the low four bits of a jcc's opcode. The lowest negates.
using Condition = std::uint8_t;

// The room for a conditional branch, which holds a jump until it is known which way to lay that
// out.
struct BranchPatchSite {
  Address start = 0;

  [[nodiscard]] PatchSite jump() const { return {start + 5}; }
  [[nodiscard]] PatchSite branch() const { return {start + 6}; }
  // In one store, as PatchSite::aim().
  void become_branch(Condition condition, Address target) const;
};

}  // namespace eaves::engine
