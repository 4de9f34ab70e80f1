// The format of the trace buffer, which traced code writes and TraceAnalyser reads.
//
// Traced code appends one record for each TracedBlock that it runs: the address of the TracedBlock,
// the stack pointer, and then the words of each of its Points. Whatever is known before the code
// runs is kept in these structures instead, which never change or move.
#pragma once

#include <cstdint>
#include <vector>

#include "capture/memory_trace.hpp"
#include "engine/thread/thread.hpp"
#include "x86/access.hpp"
#include "x86/semantics/dataflow.hpp"

namespace eaves::engine {

using format::Cell;

// These are offsets from the Thread. The cursor, in Thread::client_word, counts from the buffer's
// end, so the buffer is full once the cursor is not negative. That is tested only between basic
// blocks, so a basic block may write on into the margin.
namespace trace_buffer {
constexpr Address bytes = 128 * kib;
constexpr Address margin = 1 * mib;
constexpr Address begin = Layout::client_offset;
constexpr Address end = begin + bytes;
constexpr std::size_t head_words = 2;
}  // namespace trace_buffer

constexpr Address cells_offset = Layout::client_offset + 2 * mib;
constexpr Address most_cell_bytes = 1150 * mib;
// The shadow memory of the dependence analysis lies above the cells, and above that the recording
// of a period (repeats/repeat_skipper.hpp).
constexpr Address shadow_offset = cells_offset + most_cell_bytes + 1 * mib;
constexpr Address recording_offset = shadow_offset + 383 * mib;
constexpr Address most_recorded_bytes = 512 * mib;
static_assert(recording_offset + most_recorded_bytes <=
              Layout::client_offset + Layout::client_bytes);

// A loop in one context, including what it calls. The outermost stands for the whole thread.
struct TracedLoop {
  const TracedLoop* outer;
  std::uint32_t depth;
  Cell cell;

  [[nodiscard]] bool holds(const TracedLoop* inner) const {
    while (inner->depth > depth) inner = inner->outer;
    return inner == this;
  }
};

// A memory operand. Its first word is the address, which for a gather lacks the index. A repeated
// access then has its count, and a masked one its mask. A gather has its mask and its index vector.
struct Point {
  using Form = x86::Access::Form;

  std::uint64_t mask;  // of its bytes, as the cache model takes it
  Cell cell;
  std::uint16_t bytes;
  bool reads;
  bool writes;
  Form form;
  bool skips_strides;  // a push, a pop or the load of a PLT stub, whose strides are of no interest
  std::uint8_t words;
  std::uint8_t lanes;
  std::uint8_t lane_bytes;  // of a masked access
  bool is_packed;  // its active lanes lie side by side in memory, as for compress and expand
  std::uint8_t index_bytes;
  std::uint8_t scale;
  Address instruction;
};

// An instruction, as the stall model sees it.
struct TracedStep : x86::Dataflow {
  std::uint8_t points;  // how many of its block's Points are its own
};

// The dispatcher puts records for these at the start of a buffer. Their two words after the
// TracedBlock are a Range.
enum class TraceEvent : std::uint8_t {
  none,
  entry,            // exact mode begins to trace, as at each call of the function of --loop
  interruption,     // code that cannot be traced is about to run
  synchronisation,  // code that leaves no records is about to run (TracedBlock::is_recorded)
  allocation,       // of that block of the heap
};

// A part of a basic block that lies in one loop, and leaves two registers unused.
struct TracedBlock {
  const TracedLoop* loop;
  Cell loop_cell;  // a copy of loop->cell
  bool at_header;
  TraceEvent event = TraceEvent::none;  // that it stands for, in place of any code
  // Exact mode keeps a parallel runtime's waiting out of the trace, since it never repeats.
  bool is_recorded = true;
  bool is_shared = false;   // other contexts run it too, so only the cache model learns from it
  bool is_plain = true;     // all its points have Form::plain
  bool can_repeat = false;  // it may be a whole loop, and all its points have strides
  std::uint32_t words = trace_buffer::head_words;  // of its record
  Cell cell;
  std::vector<Point> points;

  const Context* context;
  std::uint32_t steps;
  RegisterSet used;

  Range code;
  std::vector<TracedStep> flow;
  bool ends_in_branch = false;  // a conditional one, or an indirect jump or call
};

}  // namespace eaves::engine
