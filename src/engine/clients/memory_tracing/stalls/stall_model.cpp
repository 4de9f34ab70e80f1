#include "engine/clients/memory_tracing/stalls/stall_model.hpp"

#include <bit>

namespace eaves::engine {
namespace {

constexpr std::int64_t dispatch_width = 4;
// Reorder buffers hold 224 to 512 instructions, but registers and queues mostly run out before.
constexpr std::int64_t reorder_window = 200;

// These are in cycles.
constexpr std::int64_t hit_latency = 4;
constexpr std::array<std::int64_t, 2> miss_latencies{16, 128};
constexpr std::int64_t refill_cycles = 16;
// A longer wait is due to a chain through many iterations, which the core's own time includes.
constexpr std::int64_t longest_resolve_cycles = 48;

// A predictor needs time to learn. So a branch's counts are halved each time that its executions
// have doubled, between these numbers.
constexpr std::uint64_t first_halving = 32;
constexpr std::uint64_t last_halving = 32'768;

}  // namespace

void StallModel::follow(TraceWords trace, std::span<const memory::Miss> misses,
                        bool has_huge_pages) {
  misses_ = misses;
  has_huge_pages_ = has_huge_pages;
  for_each_record(trace, [&](const TracedBlock& traced_block, const std::uint64_t* words) {
    if (previous_ != nullptr && previous_->ends_in_branch) resolve_branch(*previous_, traced_block);
    previous_ = &traced_block;
    execute(traced_block, words);

    capture::BlockCell& cell = cells_.of(traced_block);
    const auto executions = static_cast<std::uint64_t>(++cell.modelled);
    if (std::has_single_bit(executions) && executions >= first_halving &&
        executions <= last_halving)
      for (std::int64_t* count : {&cell.branches, &cell.mispredictions, &cell.resolve_cycles})
        *count /= 2;
  });
}

void StallModel::resolve_branch(const TracedBlock& branch, const TracedBlock& next) {
  capture::BlockCell& cell = cells_.of(branch);
  ++cell.branches;
  if (next.loop != branch.loop && !branch.loop->holds(next.loop)) ++cell.loop_exits;
  if (!predictor_.mispredicts(branch.code.end, next.code.begin)) return;
  ++cell.mispredictions;
  const std::int64_t waited =
      std::min((condition_.core - dispatched_) / dispatch_width, longest_resolve_cycles);
  cell.resolve_cycles += waited;
  dispatched_ = condition_.core + refill_cycles * dispatch_width;
  earliest_ = std::max(earliest_, condition_.memory);
}

void StallModel::execute(const TracedBlock& traced_block, const std::uint64_t* words) {
  const Point* point = traced_block.points.data();
  for (const TracedStep& step : traced_block.flow) {
    ++instructions_;
    Ready ready{0, ++dispatched_};
    for (const x86::Dataflow::Slot source : step.sources) ready.wait_for(registers_[source]);
    for (const Point* const end = point + step.points; point != end; words += point++->words) {
      Ready address{0, dispatched_};
      for (const x86::Dataflow::Slot source : step.address) address.wait_for(registers_[source]);
      const Ready loaded = load(*point, words, address);
      if (point->reads) ready.wait_for(loaded);
      if (!point->writes) continue;
      const std::uint64_t key = words[0] / sizeof(Address);
      stores_[key % stores_.size()] = {key, ready};
    }
    ready.core += step.cycles * dispatch_width;
    for (const x86::Dataflow::Slot result : step.results) registers_[result] = ready;
    condition_ = ready;
  }
}

// Returns when the operand's data are there.
StallModel::Ready StallModel::load(const Point& point, const std::uint64_t* words, Ready address) {
  Ready ready{address.memory, address.core + hit_latency * dispatch_width};
  for (; !misses_.empty() && misses_.front().origin == words; misses_ = misses_.subspan(1))
    ready.wait_for({take_miss(point, misses_.front(), address.memory)});

  const std::uint64_t key = words[0] / sizeof(Address);
  if (const Pending& store = stores_[key % stores_.size()]; store.key == key)
    ready.wait_for(store.ready);
  const memory::Line line = words[0] / memory::line_bytes;
  if (const Pending& miss = lines_[line % lines_.size()]; miss.key == line)
    ready.wait_for(miss.ready);
  return ready;
}

// Returns when the miss is over.
std::int64_t StallModel::take_miss(const Point& point, const memory::Miss& miss,
                                   std::int64_t address_ready) {
  capture::PointStalls& stalls = cells_.of(point).stalls;
  const auto [is_prefetched, run_begun] = classifier_.classify(miss, stalls, has_huge_pages_);
  // A store waits for its line in a queue of its own, and holds nothing up.
  if (!is_prefetched && point.reads) {
    for (; oldest_ != newest_; ++oldest_) {
      const Outstanding& old = outstanding_[oldest_ % outstanding_.size()];
      if (old.instruction + reorder_window > instructions_ &&
          newest_ - oldest_ < outstanding_.size())
        break;
      earliest_ = std::max(earliest_, old.all_done);
    }
    if (address_ready > earliest_) ++stalls.dependent;
    const std::size_t level = miss.is_outer ? 1 : 0;
    run_begun = std::max(address_ready, earliest_) + miss_latencies[level];
    if (run_begun > all_done_) {
      stalls.exposure[level] +=
          (run_begun - all_done_) * capture::PointStalls::exposure_unit / miss_latencies[level];
      all_done_ = run_begun;
    }
    outstanding_[newest_++ % outstanding_.size()] = {instructions_, all_done_};
  }
  lines_[miss.line % lines_.size()] = {miss.line, {run_begun}};
  return run_begun;
}

}  // namespace eaves::engine
