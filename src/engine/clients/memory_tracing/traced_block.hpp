// What traced code and its analysis agree on.
//
// Traced code appends one record to its thread's trace buffer for each TracedBlock that it runs:
// the Stretch's address, the stack pointer, and then the words of each of its Points. All that is
// known before the code runs is kept here instead. None of it ever changes or moves.
#pragma once

#include <cstdint>
#include <vector>

#include "capture/memory_trace.hpp"
#include "engine/thread/thread.hpp"
#include "x86/access.hpp"

namespace eaves::engine {

using format::Cell;

// By offset from the Thread. Thread::trace_cursor counts from the trace buffer's end, so the trace
// buffer is full once that is not negative. It is tested only between runs, so a basic block may go
// on into the margin.
namespace trace_buffer {
constexpr Address bytes = 128 * kib;
constexpr Address margin = 1 * mib;
constexpr Address begin = Layout::client_offset;
constexpr Address end = begin + bytes;
constexpr std::size_t head_words = 2;
}  // namespace trace_buffer

constexpr Address cells_offset = Layout::client_offset + 2 * mib;
constexpr Address most_cell_bytes = (Layout::client_bytes - 2 * mib) / 4 * 3;

// A loop in one context. It takes in what it calls. The outermost stands for the whole thread.
struct TracedLoop {
  const TracedLoop* outer;
  std::uint32_t depth;
  Cell cell;

  [[nodiscard]] bool holds(const TracedLoop* inner) const {
    while (inner->depth > depth) inner = inner->outer;
    return inner == this;
  }
};

// A memory operand. Its first word is the address, for a gather without the index. Then follow the
// count of a repeated one, or the bits of the mask and, for a gather, the index vector.
struct Point {
  using Form = x86::Access::Form;

  std::uint64_t mask;  // of its bytes, as the cache model takes it
  Cell cell;
  std::uint16_t bytes;
  bool writes;
  Form form;
  bool is_plumbing;  // a push, a pop or the load of a PLT stub: of interest to the caches alone
  std::uint8_t words;
  std::uint8_t lanes;
  std::uint8_t lane_bytes;  // of a masked one
  bool is_packed;  // its active lanes lie side by side in memory, as for compress and expand
  std::uint8_t index_bytes;
  std::uint8_t scale;
  Address instruction;
};

// A part of a basic block that lies in one loop, and leaves two registers unused.
struct TracedBlock {
  const TracedLoop* loop;
  Cell loop_cell;  // the loop's
  bool at_header;
  bool is_shared = false;   // with other contexts, so that only the caches learn from it
  bool is_plain = true;     // in all its points
  bool can_repeat = false;  // it may be a whole loop, and all its points have strides
  std::uint32_t words = trace_buffer::head_words;  // of its record
  Cell cell;
  std::vector<Point> points;

  const Context* context;
  std::uint32_t steps;
  RegisterSet used;
};

}  // namespace eaves::engine
