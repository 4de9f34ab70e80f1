// Decides when a thread is traced, and for how long.
//
// A burst finds the cache model as the last burst left it, which may be out of date. So it goes on
// until the cache levels that it is meant for have settled, and then for as long again. Each kind
// of burst has its own budget, which is a share of the CPU time that the thread has run untraced.
//
// With --access, a burst is due whenever its budget allows. A plain run keeps most of its budgets
// for the code that asks for a burst (hot_spots.hpp), and only skims its deep bursts.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "engine/clients/memory_tracing/hot_spots.hpp"
#include "memory/hierarchy.hpp"

namespace eaves::engine {

class Bursts {
 public:
  enum class Kind : std::uint8_t {
    short_burst,  // finds the strides of a loop that has not been seen yet
    brief,        // settles the private cache levels
    deep,         // settles the last level; all threads join in, since they share it
    dependence,   // watches consecutive iterations of the loops that are under way
  };
  // The deep burst that all threads are in. Times are on the monotonic clock.
  struct JointBurst {
    std::atomic<std::int64_t> end = 0;          // the latest; 0 if there is no such burst
    std::atomic<std::int64_t> sharing_end = 0;  // until when shared lines are searched for
  };

  // `is_light` chooses the budgets of a plain run over those of --access.
  Bursts(JointBurst& joint, bool is_light, bool finds_dependences)
      : joint_(joint), is_light_(is_light), finds_dependences_(finds_dependences) {}

  // Hands the budgets on to a new thread that reuses the thread area.
  void restart();

  // Tells the thread's CPU time at a tick. Reading the clock here would disturb the scheduler
  // (record/cpu_clock.hpp).
  void set_clock(std::int64_t cpu_ns) { clock_ns_ = cpu_ns; }

  // The kind of burst that should begin now, if any. This is safe in a signal handler.
  [[nodiscard]] std::optional<Kind> due(HotSpots::Need need) const;
  [[nodiscard]] bool can_afford(Kind kind) const { return saved_ns(kind) >= 0; }

  // Returns whether this thread has begun a deep burst, which all threads will join.
  bool begin(Kind kind, memory::Hierarchy& caches, bool has_other_threads);
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool skims() const { return skims_; }
  [[nodiscard]] bool searches_shared_lines() const;
  // The CPU time since the burst began or this was last called. `words` counts those of the burst.
  std::int64_t take_spent_ns(std::uint64_t words);
  // Returns whether the burst goes on after `words` words, and tells `caches` which levels have
  // settled. `lacks_iterations` is whether a loop that is under way needs more for a verdict.
  bool goes_on(memory::Hierarchy& caches, std::uint64_t words, std::uint64_t translations,
               bool lacks_iterations);
  void end();

 private:
  [[nodiscard]] bool watches_dependences() const {
    return finds_dependences_ && can_afford(Kind::dependence);
  }
  [[nodiscard]] std::int64_t untraced_ns() const;
  [[nodiscard]] std::int64_t saved_ns(Kind kind) const;
  [[nodiscard]] bool is_granted(Kind kind, HotSpots::Need::Priority priority) const;
  bool has_settled(memory::Hierarchy& caches, std::size_t level, std::uint64_t words);

  JointBurst& joint_;
  const bool is_light_;
  const bool finds_dependences_;
  std::array<std::int64_t, 4> spent_ns_{};      // by kind
  std::array<std::int64_t, 4> forfeited_ns_{};  // less what was spent but not charged
  std::int64_t earlier_threads_ns_ = 0;
  std::int64_t clock_ns_ = 0;  // the thread's CPU time, as last read
  std::int64_t untraced_at_deep_ns_ = 0;
  std::int64_t deep_retry_ns_ = 0;  // the untraced time until which no deep burst is overdue
  std::int64_t last_deep_ns_ = 0;
  std::uint64_t dependence_bursts_ = 0;

  // These describe the current burst.
  Kind kind_ = Kind::short_burst;
  bool leads_ = false;
  bool skims_ = false;
  std::uint64_t charged_words_ = 0;
  std::int64_t deadline_ns_ = 0;
  std::uint64_t settled_at_ = 0;
  std::uint64_t forfeited_translations_ = 0;
  struct Mark {
    std::uint64_t words;
    std::uint64_t novelties;
  } mark_{};
};

}  // namespace eaves::engine
