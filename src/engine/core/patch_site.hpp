// A patch site is a jump in the code cache whose target is filled in or changed later.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

struct PatchSite {
  Address end = 0;  // the address after the jump
  bool is_short = false;

  // Sets the target with a single store. If the jump lies within one cache line, a thread that is
  // executing it sees either the old target or the new one.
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

// A condition code, as in the low four bits of a jcc opcode. The lowest bit negates the condition.
using Condition = std::uint8_t;

// Space for a conditional branch. It holds an unconditional jump until the branch first runs, which
// decides which of its two edges falls through.
struct BranchPatchSite {
  Address start = 0;

  [[nodiscard]] PatchSite jump() const { return {start + 5}; }
  [[nodiscard]] PatchSite branch() const { return {start + 6}; }
  // Replaces the jump with a single store, as PatchSite::aim() does.
  void become_branch(Condition condition, Address target) const;
};

}  // namespace eaves::engine
