// Unwinds a thread's call stack from its registers, by the unwind tables alone.
//
// Hand-written code often has wrong tables, so every read of the stack may fail, and a walk that
// goes astray just ends. Nothing here allocates or locks.
#pragma once

#include <optional>
#include <span>

#include "survey/call_frames.hpp"
#include "survey/sample_store.hpp"

namespace eaves::survey {

// Deeper stacks lose their outer frames.
inline constexpr std::size_t max_frames = 1024;

// A stopped thread and its process.
class Target {
 public:
  struct Code {
    Ref module = 0;  // none outside all modules
    Address bias = 0;
    std::optional<UnwindEntry> entry;
    bool is_ours = false;  // no part of the program
  };

  virtual Code code_at(Address address) = 0;
  // Reads a word of the stack.
  virtual std::optional<std::uint64_t> word_at(Address address) = 0;

 protected:
  ~Target() = default;
};

// The stack lies in `room`. It is empty only if no code of the program's was found on it.
Stack unwind(Target& target, Registers registers, std::span<Frame> room);

}  // namespace eaves::survey
