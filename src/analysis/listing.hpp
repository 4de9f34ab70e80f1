// The stored instructions of one hot loop or function, decoded for analysis.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "isa/instruction.hpp"
#include "profile/profile.hpp"

namespace eaves::analysis {

struct HotInstruction : isa::Instruction {
  profile::Location location;
  std::int64_t executions = 0;
  bool is_on_chain = false;
};
using Listing = std::vector<HotInstruction>;

// Reads the `bytes` of a profile::Disassembly, or its `text` in a result that is too old to have
// bytes. Anything that is no instruction is taken to do nothing.
isa::Instruction decode(std::span<const std::uint8_t> bytes, std::string_view text);

// Both count executions. The line is none if no such instruction has one.
using Predicate = bool (*)(const HotInstruction&);
std::int64_t executions_of(const Listing& listing, Predicate matches);
profile::Location busiest_line(const Listing& listing, Predicate matches);

}  // namespace eaves::analysis
