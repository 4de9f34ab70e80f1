// Reads .eh_frame: where a function's code lies, and how to find its caller's registers.
//
// libdw does this too, but allocates, and this has to run in a signal handler. Addresses are those
// in the module's file. No contents, however damaged, lead to a read outside the ByteRange.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/cursor.hpp"

namespace eaves::survey {

// A common information entry (CIE) holds what several unwind entries share.
struct Cie {
  Address address = 0;
  std::uint64_t code_unit = 1;
  std::int64_t data_unit = 1;
  std::uint8_t encoding = DW_EH_PE_absptr;
  bool has_augmentation = false;
  bool is_signal_frame = false;
  Cursor instructions;
};

struct UnwindEntry {
  ByteRange frames;
  Cie cie;
  Address start = 0;
  Address end = 0;
  Cursor instructions;
};

// Gives nothing if the record at `address` is a CIE. Passing the `known` CIE saves reading it
// again.
std::optional<UnwindEntry> unwind_entry_at(const ByteRange& frames, Address address,
                                           const Cie& known = {});

// The entry for `code`, by the table in .eh_frame_hdr. `module` holds both sections.
std::optional<UnwindEntry> search_unwind_table(const ByteRange& module, Address table,
                                               Address code);

// In DWARF's numbering: the sixteen general registers, then the return address.
inline constexpr std::size_t register_count = 17;
inline constexpr std::size_t stack_pointer = 7;
inline constexpr std::size_t program_counter = 16;
using Registers = std::array<std::uint64_t, register_count>;

// Where one of the caller's registers is. The frame's base is the caller's stack pointer.
struct Rule {
  enum class Kind : std::uint8_t {
    unchanged,
    undefined,
    at_offset,  // from the base
    offset,
    in_register,
    at_expression,  // `value` is its offset in UnwindEntry::frames
    expression,
  };
  Kind kind = Kind::unchanged;
  std::int32_t value = 0;
};

struct Rules {
  Rule base;  // `in_register`, plus `base_offset`; or `expression`
  std::int64_t base_offset = 0;
  std::array<Rule, register_count> registers;
};

// Returns the unwind rules in force at the address `code`, or nothing if they are not understood.
std::optional<Rules> rules_at(const UnwindEntry& entry, Address code);

}  // namespace eaves::survey
