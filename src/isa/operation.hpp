// The classes that instructions are counted under, and which of them are FLOPs. Results store these
// by name, so the enumerators may be reordered but a name may not change.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace eaves::isa {

enum class Operation : std::uint8_t {
  // FLOPs under every rule.
  add,  // and subtract
  multiply,
  fma,
  divide,
  sqrt,
  reciprocal,  // and reciprocal square root
  minmax,
  dot,  // dot products and tile multiplies
  // FLOPs under Advisor's rule only.
  compare,
  round,
  scale,
  reduce,
  transcendental,
  // Never FLOPs.
  convert,
  integer,  // integer arithmetic, scalar or vector
  logic,
  shuffle,
  move,          // between registers, and plain loads and stores
  gather,        // and scatter
  control,       // jumps, calls and returns
  quad,          // no instruction: quad-precision arithmetic in software
                 // (collect/attribution/soft_float.hpp)
  unclassified,  // newer than the decoder, so its FLOPs and bytes are unknown
  other,
};

// Only floating-point operations have a precision other than `none`.
enum class Precision : std::uint8_t { none, bf16, half, single, dual, extended };

enum class Width : std::uint8_t { scalar, v64, v128, v256, v512, tile };

struct Class {
  Operation operation = Operation::other;
  Precision precision = Precision::none;
  Width width = Width::scalar;

  // Packs the members, so that one comparison orders two classes.
  [[nodiscard]] constexpr unsigned rank() const {
    return static_cast<unsigned>(operation) << 16 | static_cast<unsigned>(precision) << 8 |
           static_cast<unsigned>(width);
  }
  constexpr auto operator<=>(const Class& other) const { return rank() <=> other.rank(); }
  bool operator==(const Class&) const = default;
};

enum class FlopRule : std::uint8_t { standard, advisor };

constexpr bool is_flop(Operation operation, FlopRule rule) {
  return operation <= (rule == FlopRule::advisor ? Operation::transcendental : Operation::dot);
}

std::string_view name_of(Operation operation);  // as the enumerator
std::string_view name_of(Precision precision);  // "", "BF16", "FP16", "SP", "DP", "x87"
std::string_view name_of(Width width);          // "scalar", "64", "128", "256", "512", "tile"

// The inverse of the three above.
std::optional<Class> class_named(std::string_view operation, std::string_view precision,
                                 std::string_view width);

}  // namespace eaves::isa
