// When a thread is watched, and for how long.
//
// A burst finds the cache model as the last one left it, which is only a guess. So it goes on until
// the levels that it is meant for have settled, and then for as long again. Each kind of burst has
// a budget of its own, a share of the CPU time that the thread has run unwatched.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "memory/hierarchy.hpp"

namespace eaves::engine {

class Bursts {
 public:
  enum class Kind : std::uint8_t {
    short_burst,  // at a loop that has not been seen yet: enough for its strides
    brief,        // for the private levels
    deep,         // for the last level. All threads join in, as they share it
  };
  // Until when, on the monotonic clock, a deep burst may go on; 0 if there is none.
  using JointBurstEnd = std::atomic<std::int64_t>;

  explicit Bursts(JointBurstEnd& joint_burst_end) : joint_burst_end_(joint_burst_end) {}

  // Another thread goes on with these budgets.
  void restart();

  // Safe in a signal handler.
  [[nodiscard]] std::optional<Kind> due() const;
  [[nodiscard]] bool can_afford(Kind kind) const { return saved_ns(kind) >= 0; }

  // Returns whether it has begun a deep burst for all threads.
  bool begin(Kind kind, memory::Hierarchy& caches);
  // The CPU time since the burst began or this was last called.
  std::int64_t take_spent_ns();
  // Tells `caches` which levels have settled after `words` of the trace buffer.
  bool goes_on(memory::Hierarchy& caches, std::uint64_t words, std::uint64_t translations);
  void end();

 private:
  [[nodiscard]] std::int64_t unwatched_ns() const;
  [[nodiscard]] std::int64_t saved_ns(Kind kind) const;
  bool has_settled(memory::Hierarchy& caches, std::size_t level, std::uint64_t words);

  JointBurstEnd& joint_burst_end_;
  std::array<std::int64_t, 3> spent_ns_{};  // by kind
  std::array<std::int64_t, 3> forfeited_ns_{};
  std::int64_t earlier_threads_ns_ = 0;
  std::int64_t clock_ns_ = 0;  // the thread's CPU time, as last read
  std::int64_t unwatched_at_deep_ns_ = 0;
  std::int64_t last_deep_ns_ = 0;

  // Of the burst at hand.
  Kind kind_ = Kind::short_burst;
  bool leads_ = false;
  std::int64_t deadline_ns_ = 0;
  std::uint64_t settled_at_ = 0;
  std::uint64_t forfeited_translations_ = 0;
  struct Mark {
    std::uint64_t words;
    std::uint64_t novelties;
  } mark_{};
};

}  // namespace eaves::engine
