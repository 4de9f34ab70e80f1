// What the engine's dependence analysis keeps in the cells of memory_trace.hpp.
#pragma once

#include <cstdint>

#include "dependence/terms.hpp"

namespace eaves::capture {

// A point is known by the offset of its cell, without the low bits. 0 stands for none.
using PointNumber = std::uint32_t;
inline constexpr unsigned point_number_shift = 8;

// A loop that was watched for fewer consecutive iterations, and never whole, gets no verdict.
inline constexpr std::int64_t enough_iterations = 12;

// How much of one loop was watched, in iterations of the machine's loop.
struct LoopWatch {
  std::int64_t iterations;
  std::int64_t instructions;  // of all that ran in them
  // The most consecutive iterations that the shadow memory has held.
  std::int64_t window;
  std::int64_t whole_entries;  // that were watched from start to end, and held all the while
  bool outgrew_shadow;
  bool was_interrupted;  // by a recursive call, or by code that could not be traced
};

// Two points accessed the same bytes within one entry of a loop, and no write came between them.
// A write to bytes that its own iteration had not read is a WAR without a source.
struct Conflict {
  PointNumber source;
  PointNumber sink;
  std::uint32_t loop;  // its cell
  dependence::Type type;
  std::int8_t shift_bytes;  // the source's address less the sink's, in an innermost loop
  bool is_carried;          // they lay in different iterations

  auto operator<=>(const Conflict&) const = default;
};

}  // namespace eaves::capture
