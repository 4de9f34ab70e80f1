// Turns the memory operands of machine code back into the accesses that the source has: one row for
// all the copies that unrolling, vectorising and peeling made of one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/strides.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// One memory operand, as one thread ran it in one context.
struct Operand {
  profile::NodeId node;
  profile::LoopId site;
  profile::Location site_location;
  std::uint32_t depth = 0;  // how many loops it runs in
  profile::FunctionId function;
  profile::Location location;
  std::uint32_t column = 0;

  profile::Access::Direction direction{};
  bool is_gather = false;
  std::uint32_t bytes = 0;
  std::uint32_t element_bytes = 0;
  profile::Variable variable;

  std::int64_t executions = 0;
  Address anchor = 0;
  memory::Strides::Summary strides;
};

// `operands` are those of one context. The rows' `twin` is set.
std::vector<profile::Access> source_accesses(std::span<const Operand> operands);

}  // namespace eaves::collect
