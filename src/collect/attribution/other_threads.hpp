// Tells the user how much ran on other threads while a function of --only, or a region, was
// running.
//
// A pool that Eaves cannot follow does its work beneath its own threads' roots, so that work is
// counted under neither the function nor the region. The threads' moments show what overlapped in
// time, and so the figures are estimates.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "collect/attribution/counter.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class OtherThreads {
 public:
  explicit OtherThreads(profile::Profile& profile) : profile_(profile) {}

  void add_thread(const capture::Capture& capture, const capture::ThreadCounts& counts,
                  profile::ThreadId thread, Counter& counter);

  // Each needs a Profile that has all its counts, and adds notes to it.
  using Selects = std::function<bool(profile::NodeId)>;
  void note_only(const Selects& is_kept, const Selects& is_left_out);
  void note_regions(const Selects& is_measured);

 private:
  struct Interval {
    std::int64_t begin_ns;
    std::int64_t end_ns;
    profile::NodeId node;
    bool is_running;
  };
  struct Timeline {
    profile::ThreadId thread;
    bool may_be_pool;  // and not one that Eaves follows
    std::vector<Interval> intervals;
  };

  // The times at which any thread was in these nodes, in order and without overlaps.
  [[nodiscard]] std::vector<Interval> times_in(const Selects& nodes) const;
  void add_note(const std::string& subject, const std::vector<Interval>& times,
                const Selects& counts);

  profile::Profile& profile_;
  std::vector<Timeline> timelines_;
};

}  // namespace eaves::collect
