#include "trace/stacks.hpp"

#include <algorithm>
#include <optional>

#include "trace/samples.hpp"

namespace eaves::trace {
namespace {

class StackWalker {
 public:
  StackWalker(const Trace& trace, const Lane& lane, StackVisitor& visitor)
      : trace_(trace), lane_(lane), visitor_(visitor), gaps_(lane), time_(lane.begin) {}

  void walk() {
    find_changes();
    CallReader reader(lane_);
    for (std::span<const Event> call; !(call = reader.next()).empty();) {
      const Event& event = call.front();
      if (event.encloses()) continue;
      advance(event.begin);
      show_inner(event.begin, frame_of(event));
      const std::int64_t end = std::max(event.end, time_);
      if (event.is_mpi()) visitor_.operations(time_, end, call);
      show_inner(end, {});
      gaps_.skip_to(end);
    }
    advance(lane_.end);
    regions_ = nowhere;
    parallel_ = 0;
    show_inner(lane_.end, {});
  }

 private:
  // The beginning or the end of an enclosing event.
  struct Change {
    std::int64_t time;
    bool is_region;
    bool begins;
    std::uint32_t place;
  };

  void find_changes() {
    CallReader reader(lane_);
    for (std::span<const Event> call; !(call = reader.next()).empty();) {
      const Event& event = call.front();
      if (!event.encloses()) continue;
      const bool is_region = event.kind == Event::Kind::region;
      changes_.push_back({event.begin, is_region, true, event.place});
      changes_.push_back({event.end, is_region, false, nowhere});
    }
    std::ranges::stable_sort(changes_, {}, &Change::time);
  }

  [[nodiscard]] std::optional<Frame> frame_at(std::uint32_t index, Frame::Kind kind) const {
    const Place& place = trace_.places[index];
    return index != nowhere ? std::optional(Frame{kind, place.function, place.group})
                            : std::nullopt;
  }

  [[nodiscard]] std::optional<Frame> frame_of(const Event& event) const {
    switch (event.kind) {
      case Event::Kind::idle: return Frame{Frame::Kind::idle, no_function, Place::Group::openmp};
      case Event::Kind::barrier: return frame_at(event.place, Frame::Kind::barrier);
      case Event::Kind::lock: return frame_at(event.place, Frame::Kind::lock);
      default: return frame_at(event.place, Frame::Kind::call);
    }
  }

  void advance(std::int64_t until) {
    const auto show_sampled = [&](const Interval& interval) {
      const bool is_blocked = interval.state == Interval::State::blocked;
      show_inner(interval.begin, frame_at(interval.place, is_blocked ? Frame::Kind::blocked
                                                                     : Frame::Kind::sampled));
    };
    for (; next_ < changes_.size() && changes_[next_].time <= until; ++next_) {
      const Change& change = changes_[next_];
      gaps_.fill(change.time, show_sampled);
      if (change.is_region) regions_ = change.place;
      if (!change.is_region) parallel_ += change.begins ? 1 : -1;
    }
    gaps_.fill(until, show_sampled);
  }

  // Leaves and enters frames, so that the stack is that of now with `inner` on top.
  void show_inner(std::int64_t time, const std::optional<Frame>& inner) {
    time_ = std::max(time_, time);
    wanted_.clear();
    for (const std::uint32_t region : trace_.places[regions_].regions)
      wanted_.push_back({Frame::Kind::region, region});
    if (parallel_ > 0)
      wanted_.push_back({Frame::Kind::parallel, no_function, Place::Group::openmp});
    if (inner) wanted_.push_back(*inner);
    const std::size_t common = std::ranges::mismatch(stack_, wanted_).in1 - stack_.begin();
    for (; stack_.size() > common; stack_.pop_back()) visitor_.leave(time_, stack_.back());
    while (stack_.size() < wanted_.size())
      visitor_.enter(time_, stack_.emplace_back(wanted_[stack_.size()]));
  }

  const Trace& trace_;
  const Lane& lane_;
  StackVisitor& visitor_;
  GapFiller gaps_;
  std::int64_t time_;
  std::vector<Change> changes_;
  std::size_t next_ = 0;
  std::uint32_t regions_ = nowhere;  // a place that lies in the current ones
  int parallel_ = 0;
  std::vector<Frame> stack_;
  std::vector<Frame> wanted_;
};

}  // namespace

void walk_stacks(const Trace& trace, const Lane& lane, StackVisitor& visitor) {
  StackWalker(trace, lane, visitor).walk();
}

}  // namespace eaves::trace
