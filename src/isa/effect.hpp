// What an instruction does to registers and memory, as a few effects with one output each. This is
// enough to follow values through a loop, but not to compute them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace eaves::isa {

// A register, a group of flags, or a temporary that lives within one instruction. A part of a
// register counts as the whole.
using Place = std::uint8_t;
namespace place {
inline constexpr Place first_vector = 16;
inline constexpr Place first_mask = 48;
inline constexpr Place carry_flag = 56;
inline constexpr Place other_flags = 57;
inline constexpr Place first_temporary = 58;
inline constexpr Place count = 72;
inline constexpr Place none = 255;
}  // namespace place

// Where each four bytes of a vector come from: a part of the first source, or from `parts` on, of
// the last one.
struct Route {
  static constexpr unsigned part_bytes = 4;
  static constexpr unsigned parts = 16;
  static constexpr std::uint8_t nowhere = 255;

  std::array<std::uint8_t, parts> from{};
};

struct Effect {
  enum class Kind : std::uint8_t {
    constant,
    address,  // of a base and an index. The stack pointer is left out, as if it never moved
    load,     // from the address in input 0
    store,    // of input 1 to the address in input 0
    move,     // or a conversion that keeps the number
    shuffle,
    add,
    subtract,  // input 0 less the others
    multiply,
    minimum,
    maximum,
    bit_and,
    bit_or,
    bit_xor,
    compare,
    select,  // input 1 where input 0 holds, and otherwise input 2
    branch,  // taken if input 0 holds
    other,
  };
  // How the first input of a comparison relates to the second where the condition holds.
  enum class Relation : std::uint8_t { other, less, greater };

  Kind kind = Kind::other;
  Place output = place::none;
  std::array<Place, 4> inputs{place::none, place::none, place::none, place::none};
  // An immediate operand or a displacement. That of a relative address is the address in the file.
  std::int64_t constant = 0;
  std::uint16_t opcode = 0;  // tells apart effects of one kind
  std::uint8_t bytes = 0;    // that it works on
  std::uint8_t element_bytes = 0;
  Relation relation = Relation::other;
  bool is_float = false;
  bool is_scattered = false;   // a gather or a scatter
  bool is_in_frame = false;    // an address that is based on the stack pointer
  bool is_relative = false;    // an address that is based on the instruction's own
  std::optional<Route> route;  // of a move or a shuffle whose pattern is fixed
  // The first source of the route, if it only fills the rest of a register and so is no input.
  Place filler = place::none;

  [[nodiscard]] bool is_vector() const { return element_bytes < bytes; }
};

}  // namespace eaves::isa
