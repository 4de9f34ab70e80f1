// A machine instruction in terms that belong to no architecture. The analyses of hot code read
// instructions through this type alone.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "isa/operation.hpp"

namespace eaves::isa {

// Registers by their number in the encoding. A part of a register counts as the whole.
struct Registers {
  std::bitset<32> general;
  std::bitset<32> vector;

  Registers& operator|=(const Registers& other) {
    general |= other.general;
    vector |= other.vector;
    return *this;
  }
};

struct MemoryOperand {
  enum class Base : std::uint8_t { other, stack_pointer, frame_pointer };

  Base base = Base::other;
  bool is_indexed = false;
  bool is_written = false;
  std::int64_t displacement = 0;
};

struct Instruction {
  Class kind;
  Registers reads;  // including those that form an address, and implicit ones
  Registers writes;
  std::optional<MemoryOperand> memory;  // an explicit one that is really accessed
  bool is_integer_division = false;
  // It uses the frame pointer's register for something else, as optimised code may.
  bool clobbers_frame_pointer = false;
};

}  // namespace eaves::isa
