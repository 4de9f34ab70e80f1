// Adds up the waits, and charges each to the code that caused it.
//
// Since two threads were last in step, the late one has spent more time in some function than the
// one that waited. The function with the greatest excess is the cause. If the excess is itself a
// wait, the cause is that of this earlier wait. A short wait has too few samples to tell, so like
// waits are judged together, in batches that are just large enough.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "trace/replay.hpp"

namespace eaves::trace {

struct Cause {
  LaneId lane;
  std::uint32_t function = no_function;
  bool is_in_runtime = false;  // the function was in a call of MPI or OpenMP, and not working
  bool is_blocked = false;     // it was in a system call

  bool operator==(const Cause&) const = default;
};

// What one lane lost in one place, for one cause.
struct WaitSum {
  Pattern pattern;
  LaneId lane;
  std::uint32_t place;
  std::int32_t late_rank;  // that it waited for directly
  Cause cause;
  double time = 0;
  std::optional<double> waits;  // time samples do not tell this
  bool is_estimated = false;
};

class Causes {
 public:
  using Batch = std::uint32_t;
  // Where to look for the reason of one wait.
  struct Origin {
    LaneId lane;
    std::int64_t begin;
    std::int64_t end;
    Batch batch;
  };

  explicit Causes(const Trace& trace) : trace_(trace), lanes_(trace.lanes.size()) {}

  // Returns the origin of each wait of the call.
  std::array<Origin, 2> add(const Call& call);

  // Returns the sums, the greatest first. After this, cause_of() knows every batch.
  std::vector<WaitSum> finish();
  [[nodiscard]] const Cause& cause_of(Batch batch) const { return verdicts_[batch]; }

 private:
  // The samples to compare: those of `late` from `since` to `ready`, less those of `early` from
  // `since` to `early_until`.
  struct Delay {
    LaneId late;
    LaneId early;
    std::int64_t since = 0;
    std::int64_t ready = 0;
    std::int64_t early_until = 0;
  };
  struct RecentWait {
    std::int64_t ready = INT64_MIN;
    std::int64_t duration = 0;
    Delay delay;
  };
  // In a thinned lane, all long calls count by themselves, and a sample stands for the short ones.
  struct Amount {
    double whole = 0;
    double sampled = 0;

    void add(bool is_sampled, double value) { (is_sampled ? sampled : whole) += value; }
    Amount& operator+=(const Amount& other) {
      whole += other.whole;
      sampled += other.sampled;
      return *this;
    }
  };
  struct Tally {
    Cause cause;
    Amount time;
    Amount waits;
  };
  struct Excess {
    std::uint32_t function;
    bool is_in_runtime;
    float ns;
    float blocked_ns;
  };
  struct PoolKey {
    std::uint32_t place;
    Pattern pattern;
    std::int32_t late_rank;
    LaneId cause_lane;

    bool operator==(const PoolKey&) const = default;
    struct Hash {
      std::size_t operator()(const PoolKey& key) const noexcept;
    };
  };
  // The waits of one lane that are alike.
  struct Pool {
    static constexpr Batch no_batch = UINT32_MAX;

    Excess& excess_of(std::uint32_t function, bool is_in_runtime);

    // These describe the open batch.
    Batch batch = no_batch;
    Tally open;
    std::vector<Excess> excesses;
    float waited_ns = 0;
    float waits = 0;
    float samples = 0;
    float sampled_ns = 0;

    std::vector<Tally> judged;  // the last one that was added to comes last
    bool is_estimated = false;
    bool has_sampled_waits = false;
  };
  struct LaneWaits {
    std::array<RecentWait, 16> recent;
    std::size_t recent_count = 0;
    std::size_t sample_hint = 0;
    std::unordered_map<PoolKey, Pool, PoolKey::Hash> pools;
    std::unordered_map<std::uint64_t, Amount> call_times;  // by kind and place, if it is thinned
  };

  [[nodiscard]] Delay delay_behind(LaneId lane, const Wait& wait) const;
  void weigh(Pool& pool, const Delay& delay, bool skips_runtime);
  void weigh_holder(Pool& pool, std::uint32_t place, const Wait& wait);
  void judge(Pool& pool, LaneId cause_lane, bool is_last);
  [[nodiscard]] double scale_of(LaneId lane, const PoolKey& key) const;

  const Trace& trace_;
  Table<LaneWaits, Lane> lanes_;
  std::vector<Cause> verdicts_;  // by batch
};

}  // namespace eaves::trace
