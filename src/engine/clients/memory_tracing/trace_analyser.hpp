// Feeds one thread's trace buffer to the stride analysis and the cache model, and keeps the results
// in that thread's cells. Only the thread itself uses it, and without the engine's lock.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/clients/memory_tracing/dependences/dependence_finder.hpp"
#include "engine/clients/memory_tracing/repeats/repeat_skipper.hpp"
#include "engine/clients/memory_tracing/stalls/stall_search.hpp"
#include "engine/clients/memory_tracing/trace_skimmer.hpp"
#include "engine/clients/memory_tracing/traced_block.hpp"
#include "engine/record/growing_file.hpp"
#include "memory/hierarchy.hpp"

namespace eaves::engine {

class TracedBlocks;

class TraceAnalyser final : RepeatSkipper::Analyses {
 public:
  // This is called now and then for each traced block, whose Points then hold their last addresses.
  using Locate = std::function<void(const TracedBlock& traced_block, Address stack_pointer)>;

  // These two need the engine's lock.
  TraceAnalyser(Thread& thread, const TracedBlocks& traced_blocks, const Journal& journal,
                const memory::Geometry& geometry, Locate locate);
  ~TraceAnalyser();
  TraceAnalyser(const TraceAnalyser&) = delete;
  TraceAnalyser& operator=(const TraceAnalyser&) = delete;

  // Tells the analyses that there is a gap in the trace.
  void begin_burst();
  // Adds a third analysis, or with null removes it.
  void set_dependences(DependenceFinder* finder) { dependences_ = finder; }
  // The buffer must have no records but those of other events.
  void add_event(TraceEvent event, Range block = {});
  // Analyses the trace buffer and empties it.
  void analyse(const Passes& passes);
  // While the trace repeats itself, the cells may be behind by a part of a period.
  void catch_up() { repeats_.catch_up(); }
  [[nodiscard]] const Thread& thread() const { return thread_; }
  [[nodiscard]] bool is_skipping() const { return repeats_.is_skipping(); }

  [[nodiscard]] std::uint64_t words_in_burst() const { return words_; }
  [[nodiscard]] memory::Hierarchy& caches() { return caches_; }

  // Maps the cells that have been handed out since the last call.
  void grow();
  [[nodiscard]] bool holds(Address address) const { return file_.holds(address); }
  [[nodiscard]] Address address_of(Cell cell) const { return cells_ + cell; }
  template <typename Contents>
  [[nodiscard]] Contents& at(Cell cell) const {
    return *pointer_to<Contents>(address_of(cell));
  }

 private:
  using Word = std::uint64_t;

  void follow(TraceWords trace, bool is_late) override;
  void list_results(TraceWords period, PeriodicCounters& counters) override;
  void begin_period() override;
  void repeat_period(std::uint64_t times) override;

  void follow_event(const Word* record);
  // The buffer is read in two passes, since a single loop would run out of registers.
  void follow_strides(const Word* words, const Word* end, bool is_late);
  void follow_caches(const Word* words, const Word* end);
  // These return the end of the records that they have read.
  const Word* see_any(const TracedBlock& traced_block, const Word* words);
  const Word* see_repeats(const TracedBlock& traced_block, const Word* words, const Word* end);
  const Word* model_any(const TracedBlock& traced_block, const Word* words);

  void skim(TraceWords trace);
  // `origin` is the Point's first word.
  void model(const Point& point, Address address, memory::Footprint& footprint, const Word* origin);
  void model_repeated(const Point& point, Address address, std::uint64_t bytes,
                      memory::Footprint& footprint);

  Thread& thread_;
  const TracedBlocks& traced_blocks_;
  const Journal& journal_;
  const Locate locate_;
  const Address cells_;
  const Range buffer_;
  GrowingFile file_;
  memory::Hierarchy caches_;
  TraceSkimmer skimmer_;
  StallSearch stalls_;
  RepeatSkipper repeats_;
  Passes passes_;  // of the last buffer
  DependenceFinder* dependences_ = nullptr;
  std::uint64_t burst_ = 0;
  std::uint64_t words_ = 0;
  const TracedLoop* last_loop_ = nullptr;  // null at the start of a burst
};

}  // namespace eaves::engine
