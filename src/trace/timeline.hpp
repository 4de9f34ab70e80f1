// What each thread did when, in no more than a given number of intervals.
//
// Where a lane has too many, short intervals are joined, and the joint one goes to whichever of
// them has had the least of its time shown so far. So any longer span still has the right profile.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/causes.hpp"
#include "trace/samples.hpp"

namespace eaves::trace {

struct LaneInterval : Interval {
  bool is_coarse = false;  // it stands for several
  // These describe a wait.
  Pattern pattern = Pattern::late_sender;
  Causes::Origin origin{};
  Cause cause;
};

struct Timeline {
  Table<std::vector<LaneInterval>, Lane> lanes;
  std::vector<Message> messages;     // in the order of their arrival
  std::uint64_t message_stride = 1;  // one in so many has been kept
};

class TimelineBuilder {
 public:
  TimelineBuilder(const Trace& trace, std::size_t most_intervals);

  void add(const Call& call, const std::array<Causes::Origin, 2>& origins);
  void add(const Message& message);

  Timeline finish(const Causes& causes);

 private:
  struct Credit {
    LaneInterval example;  // the longest since this was last shown
    std::int64_t ns = 0;
  };
  struct LaneBuilder {
    GapFiller gaps;
    std::int64_t least_ns;  // of an interval that is shown as it is
    std::vector<Credit> credits;
    std::int64_t joined_begin = 0;
    std::int64_t joined_end = 0;
  };

  [[nodiscard]] bool are_alike(const LaneInterval& a, const LaneInterval& b) const;
  void fill(LaneId lane, std::int64_t until);
  void add(LaneId lane, const LaneInterval& interval);
  void show_joined(LaneId lane);
  void show(LaneId lane, const LaneInterval& interval);

  const Trace& trace_;
  Table<LaneBuilder, Lane> builders_;
  Timeline timeline_;
  std::size_t most_messages_;
  std::uint64_t messages_ = 0;
};

}  // namespace eaves::trace
