// What the engine watched of one process image, over all its threads, by the frames and steps that
// the rest of `collect` knows.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "capture/memory_trace.hpp"
#include "collect/attribution/accumulator.hpp"
#include "collect/attribution/frames.hpp"

namespace eaves::collect {

// An instruction in one calling context.
struct FrameStep {
  const Frame* frame = nullptr;
  StepId step;

  [[nodiscard]] const Step& get() const { return frame->body->steps[step]; }
  auto operator<=>(const FrameStep&) const = default;
};

// A loop in one calling context.
struct WatchedLoop {
  FrameStep header;
  SlotId slot;  // none if the code that ran has no loop with that header
  capture::LoopWatch watch{};
  std::int64_t iterations = 0;  // these two are the exact counts
  std::int64_t entries = 0;
};

struct WatchedConflict {
  capture::ConflictCell cell;
  FrameStep source;
  FrameStep sink;
  FrameStep loop;  // its header
};

class WatchedImage {
 public:
  WatchedImage(const capture::Capture& capture, Frames& frames, const Catalog& catalog)
      : capture_(capture), frames_(frames), catalog_(catalog) {}

  // Adds the trace of the accumulator's open thread, after its counts.
  void add_thread(const capture::MemoryTrace& trace, Accumulator& accumulator);
  // Call this after the last thread.
  void finish();

  // Whether the context lies beneath a call from within the loop.
  bool lies_in(capture::ContextId id, const WatchedLoop& loop);
  // Whether the function or anything beneath it asks the kernel for something.
  bool makes_system_calls(const Frame& frame);

  struct Callee {
    const Frame* frame;
    BlockId entry;
  };

  std::map<FrameStep, WatchedLoop> loops;
  std::multimap<FrameStep, const WatchedConflict*> by_sink;
  std::multimap<FrameStep, const WatchedConflict*> carried_by;
  // Each is from the thread that ran it most, so that the points of one loop agree.
  std::map<FrameStep, capture::PointCell> points;
  std::set<FrameStep> watched_stores;
  std::set<FrameStep> blind_stores;
  std::set<std::pair<const Frame*, BlockId>> traced_blocks;
  // The functions that a call or a jump led to while it was traced. Allocators are left out.
  std::multimap<FrameStep, Callee> callees;
  std::set<FrameStep> allocator_calls;

 private:
  FrameStep step_at(capture::ContextId context, Address instruction);
  // What happens inside an allocator or the dynamic linker is no part of the program's data flow.
  bool is_hidden(capture::ContextId id);
  void add_callee(capture::ContextId id);
  void add_loops(const capture::MemoryTrace& trace, Accumulator& accumulator);

  const capture::Capture& capture_;
  Frames& frames_;
  const Catalog& catalog_;
  std::unordered_map<capture::PointNumber, capture::format::CellRecord> point_records_;
  std::unordered_map<capture::format::Cell, FrameStep> headers_;
  std::map<capture::Conflict, WatchedConflict> conflicts_;
  std::unordered_map<capture::ContextId, bool> is_hidden_;
  std::unordered_set<capture::ContextId> linked_;
  std::unordered_map<const Frame*, bool> makes_system_calls_;
};

// Whether a block lies in a loop of its body, or in a loop inside that.
bool is_in_loop(const Body& body, BlockId block, SlotId loop);

}  // namespace eaves::collect
