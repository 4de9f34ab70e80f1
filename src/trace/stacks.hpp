// Gives one lane as properly nested frames, which is how other tools hold a trace.
//
// From the outside in, a stack has the named regions, one frame for being in a parallel region, and
// either a call or the function that samples have found between two calls.
#pragma once

#include <cstdint>
#include <span>

#include "trace/trace.hpp"

namespace eaves::trace {

struct Frame {
  enum class Kind : std::uint8_t { region, parallel, sampled, blocked, call, barrier, lock, idle };

  Kind kind;
  std::uint32_t function = no_function;  // none for `parallel` and `idle`
  Place::Group group = Place::Group::application;

  auto operator<=>(const Frame&) const = default;
};

// Times never decrease from one call of these to the next.
class StackVisitor {
 public:
  virtual ~StackVisitor() = default;

  virtual void enter(std::int64_t time, const Frame& frame) = 0;
  virtual void leave(std::int64_t time, const Frame& frame) = 0;
  // This comes between the two for a call of MPI, unless that lies in a part that was left out.
  virtual void operations(std::int64_t begin, std::int64_t end, std::span<const Event> call) = 0;
};

// The trace must have been replayed, so that its lanes have their delays.
void walk_stacks(const Trace& trace, const Lane& lane, StackVisitor& visitor);

}  // namespace eaves::trace
