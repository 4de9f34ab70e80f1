// Reads instructions only for their length and flow, several times as fast as decoding does.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "x86/forms.hpp"

namespace eaves::x86 {

// The facts about control flow that all instructions of one form (forms.hpp) share.
struct FlowFacts {
  Flow flow;
  bool is_padding;              // a nop or an int3
  std::uint8_t distance_bytes;  // at its end, if it names its target

  static FlowFacts of(const Instruction& instruction);
  // Returns the target of the instruction that is `bytes` and ends at `end`, or 0 if it names none.
  [[nodiscard]] Address target(std::span<const std::uint8_t> bytes, Address end) const;
};

class Skimmer {
 public:
  struct Skim {
    Address end;
    Address target;  // 0 unless it is a direct jump, branch or call
    Flow flow;
    bool is_padding;
  };

  // Reads the instruction at the start of `bytes`, if that is a valid one.
  std::optional<Skim> read(std::span<const std::uint8_t> bytes, Address address);

 private:
  Forms<FlowFacts> forms_;
};

}  // namespace eaves::x86
