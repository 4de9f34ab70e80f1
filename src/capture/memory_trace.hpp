// The results of memory tracing for one thread. The engine analyses addresses as it goes,
// and keeps the results in cells of a mapped file.
//
//   STEM.N.watched  thread N's cells. Every thread has each cell at the same offset, and the
//                   journal says what the cells stand for. A thread that was never traced has none.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "capture/dependence_cells.hpp"
#include "capture/format.hpp"
#include "memory/footprint.hpp"
#include "memory/hierarchy.hpp"
#include "memory/strides.hpp"

namespace eaves::capture {

// One module's block of thread-local storage, in one thread.
struct ThreadStorage {
  Address block;
  std::uint64_t module;  // from 1, among those that have such storage, as they were loaded; or 0
};

// The kind of storage that one sampled address lay in when it was accessed.
struct AddressSample {
  enum class Kind : std::uint8_t { none, elsewhere, heap, stack };

  Address address;
  Address base;         // heap: the block. stack: the frame's canonical frame address
  std::uint64_t reach;  // heap: the block's size. stack: the frame's stack pointer
  Address instruction;  // stack: at which the frame stood
  ContextId context;    // heap: the allocator's. stack: the frame's
  Kind kind;
  ThreadStorage storage;  // the nearest at or below the address
};

// What the stall model found for one operand. Each array has the misses that the second cache level
// served, and then those that went further.
struct PointStalls {
  static constexpr std::int64_t exposure_unit = 1024;

  std::array<std::int64_t, 2> misses;
  std::int64_t strided;  // prefetched, but with lines left out in between
  std::array<std::int64_t, 2> unprefetched;
  // How much of their latency overlapped with no other miss, in exposure_units for a whole one.
  std::array<std::int64_t, 2> exposure;
  // These four are parts of `unprefetched`.
  std::int64_t dependent;  // the address waited for another miss
  std::int64_t tlb_misses;
  std::int64_t long_steps;  // it lies further from the miss before than the last level is large
  std::int64_t conflicts;   // a fully associative cache would have kept the line

  // How often a line may have moved between cores, for bytes that only one used or that both did.
  std::int64_t false_transfers;
  std::int64_t true_transfers;
  std::int64_t fault_samples;  // time samples in a page fault, whose addresses were looked up

  // The engine's own: the line of the last miss, and the step that led there.
  memory::Line last_line;
  std::int64_t last_step;
  std::int64_t conflicting_step;  // that led to the last sampled line, if that was a conflict
};

// What passed beyond the second and the third level while the trace was skimmed, once they had
// settled.
struct SkimmedTraffic {
  std::array<std::int64_t, 2> bytes;
  std::array<std::int64_t, 2> fills;
};

// One memory operand of one instruction, in one context.
struct PointCell {
  memory::Strides strides;
  memory::Traffic traffic;
  std::array<AddressSample, 3> address_samples;  // the latest first
  PointStalls stalls;
  SkimmedTraffic skimmed;
};

// A block of instructions that are traced together.
struct BlockCell {
  // Indexed by the number of levels of the cache model that had settled.
  std::array<std::int64_t, memory::most_levels + 1> executions;
  std::int64_t until_sample;
  // Further executions, which were only skimmed; indexed by how many outer levels had settled.
  std::array<std::int64_t, 3> skimmed;
  // The executions that the stall model saw, and those that were searched for shared lines.
  std::int64_t modelled;
  std::int64_t searched;

  // A weighted sample of the branch that ends the block, in which early executions count less.
  std::int64_t branches;
  std::int64_t mispredictions;
  std::int64_t resolve_cycles;  // that the mispredicted ones waited for their condition
  std::int64_t loop_exits;      // how often it left its loop
};

struct LoopCell {
  memory::Trips trips;
  memory::Footprint footprint;  // of all that ran in it, but for inner loops
  LoopWatch watch;
};

struct ConflictCell {
  Conflict conflict;
  std::int64_t distance;       // the least, if it is carried
  std::uint64_t read_offsets;  // a bit for each place within the read at which they met
  bool skips;                  // it has spanned more than one iteration
  AddressSample place;         // where it was first seen
};

namespace format {

using Cell = std::uint32_t;  // an offset

inline std::string memory_trace_path(const std::string& stem, std::uint32_t thread) {
  return stem + '.' + std::to_string(thread) + ".watched";
}

struct TracingRecord {  // tail: the caches (memory/geometry.hpp)
  static constexpr Type type = Type::tracing;
  bool exact;
};

struct CellRecord {
  static constexpr Type type = Type::cell;
  enum class Kind : std::uint8_t { point, traced_block, loop, conflict };

  Address address;  // of the instruction, the first instruction or the header
  ContextId context;
  Cell cell;
  Kind kind;
  // For a point, its index in x86::accesses_of(). For a traced block, its number of instructions.
  std::uint32_t number;
};

}  // namespace format

// The cells that one thread has used.
struct MemoryTrace {
  template <typename Contents>
  struct Entry : Contents {
    format::CellRecord record;
  };

  std::vector<Entry<PointCell>> points;
  std::vector<Entry<BlockCell>> traced_blocks;
  std::vector<Entry<LoopCell>> loops;
  std::vector<Entry<ConflictCell>> conflicts;
};

MemoryTrace read_memory_trace(std::span<const format::CellRecord> records, const std::string& path);

}  // namespace eaves::capture
