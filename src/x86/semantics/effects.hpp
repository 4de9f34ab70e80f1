// Describes x86 instructions as effects (isa/effect.hpp).
//
// An input that only fills the unused part of a register is left out. Compilers put any stale
// register there, and it would look like a dependence.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/effect.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

struct Effects {
  std::vector<isa::Effect> all;  // in order
  // The decoder knows it, and it uses no x87, MMX or tile register, which have no Place.
  bool is_complete = true;
  bool is_compare_and_swap = false;
};
Effects effects_of(const Instruction& instruction);

// The effects of a call whose callee is not followed: it returns unknown values.
const Effects& effects_of_unknown_call();

bool is_system_call(std::span<const std::uint8_t> bytes);

// A bit for each Place that a function has to preserve, by the System V ABI.
inline constexpr std::uint64_t callee_saved_places = 0xf028;

// The Place that DWARF gives this number.
std::optional<isa::Place> place_of_dwarf_register(unsigned number);

}  // namespace eaves::x86
