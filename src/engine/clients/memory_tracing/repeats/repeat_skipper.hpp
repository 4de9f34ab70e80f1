// Spares exact mode the analysis of a trace that repeats itself, and leaves the results as they
// would have been.
//
// When PeriodFinder suggests a period, the next one is recorded. Those after it are compared with
// the recording, and are still analysed until the results grow steadily (periodic_counters.hpp).
// The cache model and the shadow memory then end each period as they began it. From there on, a
// period is only compared, and its known effect is added to the results; only the last level of
// the cache model goes on working (last_level_replay.hpp). If a period turns out to differ, the
// part of it that was equal is analysed from the recording.
#pragma once

#include <cstdint>

#include "engine/clients/memory_tracing/repeats/last_level_replay.hpp"
#include "engine/clients/memory_tracing/repeats/period_finder.hpp"
#include "engine/clients/memory_tracing/repeats/periodic_counters.hpp"

namespace eaves::engine {

class RepeatSkipper {
 public:
  class Analyses {
   public:
    // The records are no more than a buffer holds, and only the first ones are events. Those that
    // are late come from the recording, and the program has since moved on.
    virtual void follow(TraceWords trace, bool is_late) = 0;
    // Adds all results that these records can change, but for those of the last level.
    virtual void list_results(TraceWords period, PeriodicCounters& counters) = 0;
    virtual void begin_period() = 0;
    // The last period that began has happened so many times more.
    virtual void repeat_period(std::uint64_t times) = 0;

   protected:
    ~Analyses() = default;
  };

  // `room` is address space for the recording, and so limits the length of a period.
  RepeatSkipper(Range room, Analyses& analyses, memory::Hierarchy& caches, Lock& lock)
      : room_(room), analyses_(analyses), last_level_(caches, lock) {}
  ~RepeatSkipper();
  RepeatSkipper(const RepeatSkipper&) = delete;
  RepeatSkipper& operator=(const RepeatSkipper&) = delete;

  void take(TraceWords trace);
  // Brings the results up to date, and forgets the period.
  void catch_up();
  [[nodiscard]] bool is_skipping() const { return state_ == State::skipping; }

 private:
  enum class State : std::uint8_t { searching, recording, measuring, skipping };

  // These two return how many words they have taken.
  std::size_t analyse(TraceWords trace);
  std::size_t skip(TraceWords trace);

  void pass_on(TraceWords part);
  void begin_recording(std::uint64_t words);
  void end_period();
  void give_up_period();

  const Range room_;
  Analyses& analyses_;
  Address mapped_ = room_.begin;
  PeriodFinder finder_;
  LastLevelReplay last_level_;

  State state_ = State::searching;
  std::span<std::uint64_t> period_;  // the recording; empty while searching
  std::size_t position_ = 0;         // within the period
  PeriodFinder::Digest digest_;
  PeriodicCounters counters_;
  int measured_periods_ = 0;
};

}  // namespace eaves::engine
