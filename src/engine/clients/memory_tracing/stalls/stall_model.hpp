// Replays a trace on an idealised out-of-order core, to find the mispredicted branches and to tell
// how far the cache misses overlap.
//
// Each value has two times at which it is ready. On the memory clock, only misses take time. A miss
// starts once its address is ready, once it is within the reorder window of the oldest unfinished
// one, and once any mispredicted branch before it is resolved. What it adds to the end of all
// earlier misses is its exposure: all of its latency in a pointer chase, and little among many
// independent loads. On the core's clock, all loads hit. That clock tells how long a mispredicted
// branch waits for its condition.
//
// The latencies here are typical ones, and only decide what overlaps. Results are counts, which are
// later multiplied by the machine's measured constants.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "engine/clients/memory_tracing/stalls/branch_predictor.hpp"
#include "engine/clients/memory_tracing/stalls/miss_classifier.hpp"
#include "engine/clients/memory_tracing/trace_records.hpp"

namespace eaves::engine {

class StallModel {
 public:
  StallModel(Cells cells, const memory::Geometry& geometry)
      : cells_(cells), classifier_(geometry) {}

  // The next trace does not follow the last.
  void skip() { previous_ = nullptr; }
  // `misses` are those that the cache model found in `trace`, with their Points' words as origins.
  void follow(TraceWords trace, std::span<const memory::Miss> misses, bool has_huge_pages);

 private:
  struct Ready {
    std::int64_t memory = 0;  // in cycles
    std::int64_t core = 0;    // in the times that it takes to dispatch one instruction

    void wait_for(const Ready& other) {
      memory = std::max(memory, other.memory);
      core = std::max(core, other.core);
    }
  };
  // A recent store by its word, or a recent miss by its line.
  struct Pending {
    std::uint64_t key = 0;
    Ready ready;
  };
  struct Outstanding {
    std::int64_t instruction;
    std::int64_t all_done;  // when this miss and all earlier ones are over
  };

  void resolve_branch(const TracedBlock& branch, const TracedBlock& next);
  void execute(const TracedBlock& traced_block, const std::uint64_t* words);
  Ready load(const Point& point, const std::uint64_t* words, Ready address);
  std::int64_t take_miss(const Point& point, const memory::Miss& miss, std::int64_t address_ready);

  Cells cells_;
  BranchPredictor predictor_;
  MissClassifier classifier_;

  // These hold during follow().
  std::span<const memory::Miss> misses_;
  bool has_huge_pages_ = false;

  const TracedBlock* previous_ = nullptr;
  Ready condition_;  // the result of its last instruction
  std::int64_t instructions_ = 0;
  std::int64_t dispatched_ = 0;  // on the core's clock
  std::int64_t earliest_ = 0;    // at which a miss can start
  std::int64_t all_done_ = 0;
  std::array<Ready, x86::Dataflow::slots> registers_{};
  std::array<Pending, 256> stores_{};
  std::array<Pending, 256> lines_{};
  std::array<Outstanding, 64> outstanding_{};  // a queue
  std::uint64_t oldest_ = 0;
  std::uint64_t newest_ = 0;
};

}  // namespace eaves::engine
