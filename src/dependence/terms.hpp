// The terms in which dependences are described. Results store them by name.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace eaves::dependence {

enum class Type : std::uint8_t { read_after_write, write_after_read, write_after_write };
inline constexpr std::array<std::string_view, 3> type_names{"RAW", "WAR", "WAW"};

// What the variable is to the loop, from the most binding to the least.
enum class Role : std::uint8_t {
  plain,
  scratch,    // each iteration writes it before it reads it, but it is not on the stack
  reread,     // each iteration reads it from one place, and a store that moves passes over that
  bins,       // a reduction into a place that moves
  reduction,  // into one place
  induction,
  temporary,  // each iteration writes it before it reads it, on the stack
};
inline constexpr std::array<std::string_view, 7> role_names{
    "plain", "scratch", "reread", "bins", "reduction", "induction", "private"};

// The operation of a reduction. Its name is that in OpenMP's `reduction` clause for C.
enum class Combiner : std::uint8_t {
  none,
  sum,
  product,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor
};
inline constexpr std::array<std::string_view, 8> combiner_names{"",    "+", "*", "min",
                                                                "max", "&", "|", "^"};

// Why the absence of dependences in what was watched proves too little.
enum class Doubt : std::uint8_t {
  none,
  few_iterations,
  shadow_full,
  distant_accesses,  // their strides lead them to meet further apart than was watched
  unwatched_path,    // a store or a call ran, but never while it was watched
  interrupted,       // by a recursive call, or by code that could not be traced
  system_calls,
  registers,  // it uses some that are not followed
};
inline constexpr std::array<std::string_view, 8> doubt_names{"",
                                                             "few-iterations",
                                                             "shadow-full",
                                                             "distant-accesses",
                                                             "unwatched-path",
                                                             "interrupted",
                                                             "system-calls",
                                                             "registers"};

// What in a loop's code keeps a compiler from vectorising it, dependences aside.
struct Obstacles {
  bool calls = false;
  bool diverges = false;       // a branch within an iteration goes both ways, depending on data
  bool exits_early = false;    // its trip count depends on data that it reads
  bool may_alias = false;      // it stores, and reaches memory through a pointer
  bool skips_vectors = false;  // it has a vector version that never ran
};

// Sums over the executed instructions that work on a loop's data, and not on its indices.
struct VectorUse {
  std::int64_t instructions = 0;
  std::int64_t vector_instructions = 0;
  std::int64_t lanes = 0;
  std::int64_t bytes = 0;

  VectorUse& operator+=(const VectorUse& other) {
    instructions += other.instructions;
    vector_instructions += other.vector_instructions;
    lanes += other.lanes;
    bytes += other.bytes;
    return *this;
  }
};

}  // namespace eaves::dependence
