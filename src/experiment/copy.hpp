// A copy is a path through hot code as straight-line instructions that can run outside the program.
//
// It has no call, no system call and no address of the program's. Each access has a nominal
// address, which only tells which accesses overlap and how they are aligned.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "experiment/hot_code.hpp"
#include "experiment/operation.hpp"

namespace eaves::experiment {

struct Step {
  // Operands that the copy provides itself, in place of a nominal address.
  enum class Constant : std::uint8_t { none, zeros, divisor };

  const Operation* operation;
  const profile::Disassembly* source = nullptr;  // none for an instruction that was added
  bool jumps = false;
  bool starts_iteration = false;
  bool follows_gap = false;
  Constant constant = Constant::none;
  std::int8_t stack_step = 0;  // of the push or pop that it stands for

  Address address = 0;
  // A load of what another step stored, in this pass or the one before, has that step's index.
  int producer = -1;

  [[nodiscard]] bool has_address() const {
    return operation->memory >= 0 && constant == Constant::none;
  }
};
// It is run in passes, from its first step to its last.
using Copy = std::vector<Step>;

// Fails if the path has instructions whose time depends on their data, such as those of x87.
Copy copy_of(const Path& path, OperationPool& pool);

}  // namespace eaves::experiment
