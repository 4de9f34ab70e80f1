#include "engine/clients/memory_tracing/stalls/stall_search.hpp"

#include <algorithm>
#include <utility>

namespace eaves::engine {
namespace {

// The model takes twice as long as all other passes. So it sees the start of a burst, and then a
// share of its buffers.
constexpr std::uint64_t words_always_modelled = 48 * kib;
constexpr std::uint64_t words_per_modelled_word = 4;
constexpr std::uint64_t words_per_modelled_word_if_exact = 32;

// The log of misses cannot grow, as it is filled without the lock. Only long copies exceed this.
constexpr std::size_t most_misses = 4 * trace_buffer::bytes / sizeof(std::uint64_t);

constexpr std::int64_t executions_that_cover = 128;
// With fewer misses of the second level than one in this many words, it matters little whether the
// third level or DRAM serves them.
constexpr std::size_t words_per_relevant_miss = 400;

}  // namespace

void StallSearch::begin_burst() {
  modelled_words_ = 0;
  if (model_) model_->skip();
  if (sharing_) sharing_->skip();
}

void StallSearch::prepare(const Passes& passes, memory::Hierarchy& caches, std::uint64_t words) {
  const std::uint64_t share =
      passes.is_exact ? words_per_modelled_word_if_exact : words_per_modelled_word;
  is_modelled_ = passes.models_stalls && caches.settled() != 0 &&
                 modelled_words_ < words_always_modelled + words / share;
  if (is_modelled_ && !model_) {
    const Locked locked(lock_);
    model_ = std::make_unique<StallModel>(cells_, geometry_);
    misses_.reserve(most_misses);
  }
  if (!is_modelled_ && model_) model_->skip();
  misses_.clear();
  caches.log_misses(is_modelled_ ? &misses_ : nullptr);
}

void StallSearch::follow(const Passes& passes, memory::Hierarchy& caches, TraceWords trace) {
  if (!is_modelled_) return;
  modelled_words_ += trace.size();
  model_->follow(trace, misses_, passes.has_huge_pages);
  if (passes.hot_spots == nullptr) return;

  const std::size_t outer_misses = std::ranges::count(misses_, true, &memory::Miss::is_outer);
  const bool needs_deep_burst =
      passes.has_other_threads ||
      (caches.settled() > 1 && outer_misses * words_per_relevant_miss > trace.size());
  const TracedBlock* covered = nullptr;
  for_each_record(trace, [&](const TracedBlock& traced_block, const std::uint64_t*) {
    if (std::exchange(covered, &traced_block) != &traced_block &&
        cells_.of(traced_block).modelled >= executions_that_cover)
      passes.hot_spots->cover(traced_block, needs_deep_burst);
  });
}

void StallSearch::search_shared_lines(const Passes& passes, TraceWords trace) {
  if (passes.shared_lines == nullptr) {
    if (sharing_) sharing_->skip();
    return;
  }
  if (!sharing_) {
    const Locked locked(lock_);
    sharing_ = std::make_unique<SharingSearch>(cells_, *passes.shared_lines, thread_);
  }
  sharing_->follow(trace);
}

}  // namespace eaves::engine
