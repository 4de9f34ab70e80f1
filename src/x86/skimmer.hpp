// Reads instructions only for their length and flow, several times as fast as decoding does.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "x86/forms.hpp"

namespace eaves::x86 {

// What all instructions of one form have in common.
struct Contour {
  Flow flow;
  bool is_padding;              // a nop or an int3
  std::uint8_t distance_bytes;  // at its end, if it names its target

  static Contour of(const Instruction& instruction);
  // Of the instruction that is `bytes` and ends at `end`; 0 if it names none.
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

  // Of the instruction at the start of `bytes`, if that is one.
  std::optional<Skim> read(std::span<const std::uint8_t> bytes, Address address);

 private:
  Forms<Contour> forms_;
};

}  // namespace eaves::x86
