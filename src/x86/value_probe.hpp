// The few instructions whose work is known only at run time, and what has to be measured for each.
// The measured number is called the instruction's probe value.
#pragma once

#include <cstdint>

#include "x86/instruction.hpp"

namespace eaves::x86 {

struct ValueProbe {
  enum class Kind : std::uint8_t {
    none,
    opmask,         // set bits among the low `lanes` of k`reg`
    sign_bits,      // set sign bits among the low `lanes` elements, `lane_bytes` each, of ymm`reg`
    mmx_sign_bits,  // set sign bits among the 8 bytes of mm`reg`
    repeats,        // how far rcx (ecx, if `lane_bytes` is 4) falls during a string instruction
    tile_bytes,     // rows * bytes per row of tmm`reg`
    tile_products,  // rows * bytes per row of tmm`reg`, times bytes per row of tmm`source`
  };

  Kind kind = Kind::none;
  std::uint8_t reg = 0;
  std::uint8_t source = 0;
  std::uint8_t lanes = 0;
  std::uint8_t lane_bytes = 0;

  explicit operator bool() const { return kind != Kind::none; }
  [[nodiscard]] bool is_vector_mask() const {
    return kind == Kind::opmask || kind == Kind::sign_bits;
  }
  bool operator==(const ValueProbe&) const = default;
};

// Cheap for an instruction that has no value probe: the engine asks this of all that it translates.
ValueProbe value_probe_of(const Instruction& instruction);

// Whether `probe` may read differently after the instruction than before it.
bool may_change(const Instruction& instruction, const ValueProbe& probe);

}  // namespace eaves::x86
