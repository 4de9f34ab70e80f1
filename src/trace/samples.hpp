// Reads a lane's samples over a span of time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "trace/trace.hpp"

namespace eaves::trace {

// Calls visit(sample, ns) for the samples after `from` up to `to`, with the time that each stands
// for in there. `hint` is an index near those, and is updated.
template <typename Visit>
void visit_samples(const Lane& lane, std::int64_t from, std::int64_t to, std::size_t& hint,
                   Visit visit) {
  const std::vector<Sample>& samples = lane.samples;
  std::size_t index = hint;
  while (index > 0 && samples[index - 1].end > from) --index;
  while (index < samples.size() && samples[index].end <= from) ++index;
  for (hint = index; index < samples.size(); ++index) {
    const Sample& sample = samples[index];
    if (sample.is_interval()) {
      const std::int64_t overlap = std::min(sample.end, to) - std::max(sample.begin(), from);
      if (overlap > 0) visit(sample, static_cast<double>(overlap));
    } else if (sample.end <= to) {
      visit(sample, double{sample.duration});
    }
    if (sample.end > to) break;
  }
}

// A time that a thread spent in one place.
struct Interval {
  enum class State : std::uint8_t { running, blocked, in_call, waiting };

  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::uint32_t place = nowhere;
  State state = State::running;
};

// Says where a thread was between its calls, as far as samples tell.
class GapFiller {
 public:
  explicit GapFiller(const Lane& lane) : samples_(&lane.samples), time_(lane.begin) {}

  // Calls emit(interval) for all the time up to `until` that has not been passed yet.
  template <typename Emit>
  void fill(std::int64_t until, Emit emit) {
    // A time goes with the last sample in its gap or, without one, with the next sample of all.
    bool has_sample = false;
    while (time_ < until) {
      const Sample* next = next_sample();
      Interval interval{time_, until, last_place_};
      if (next != nullptr && next->kind == Sample::running) {
        if (next->end <= until || !has_sample) interval.place = last_place_ = next->place;
        interval.end = std::min(until, next->end);
        has_sample = true;
      } else if (next != nullptr && next->begin() > time_) {
        if (!has_sample) interval.place = next->place;
        interval.end = std::min(until, next->begin());
      } else if (next != nullptr) {
        interval = {time_, std::min(until, next->end), next->place, Interval::State::blocked};
        last_place_ = next->place;
      }
      time_ = interval.end;
      emit(interval);
    }
  }

  void skip_to(std::int64_t time) { time_ = std::max(time_, time); }
  [[nodiscard]] std::int64_t time() const { return time_; }

 private:
  const Sample* next_sample() {
    for (; index_ < samples_->size(); ++index_) {
      const Sample& sample = (*samples_)[index_];
      const bool is_in_gap = sample.kind == Sample::running || sample.kind == Sample::blocked;
      if (is_in_gap && sample.end > time_) return &sample;
    }
    return nullptr;
  }

  const std::vector<Sample>* samples_;
  std::size_t index_ = 0;
  std::int64_t time_;
  std::uint32_t last_place_ = nowhere;
};

}  // namespace eaves::trace
