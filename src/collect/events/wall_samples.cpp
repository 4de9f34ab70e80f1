// The engine samples CPU time. But events and blocked system calls say exactly where a part of the
// wall time went, so each sample is given the rest of it since the sample before.
#include <algorithm>
#include <array>
#include <unordered_set>

#include "collect/events/thread_record.hpp"

namespace eaves::collect {
namespace {

using trace::Sample;

// A thread that runs is sampled sooner than this. Any further time between its calls was spent
// without a core, and says nothing about the place of a later sample.
constexpr double most_unsampled_ns = 10'000'000;

class WallSampler {
 public:
  WallSampler(const ThreadRecord& thread, double ns_per_tick, std::int64_t call_period)
      : thread_(thread), ns_per_tick_(ns_per_tick), call_period_(call_period), time_(thread.begin) {
    for (const EventSum& sum : thread.sums)
      if (sum.kind <= Event::Kind::finalize && !thread.thinning.is_on())
        logged_places_.insert(sum.place);
  }

  std::vector<Sample> run() && {
    for (const Event& event : thread_.events) {
      if (event.encloses() || event.has(Event::continues) || event.end <= time_) continue;
      add_moments_until(event.begin);
      add_call(std::max(event.begin, time_), event.end, event.place);
    }
    add_moments_until(thread_.end);
    return std::move(samples_);
  }

 private:
  void add(std::int64_t end, std::int64_t duration, std::uint32_t place, Sample::Kind kind) {
    samples_.push_back({end, static_cast<float>(duration), place, kind});
    time_ = end;
  }

  void add_moments_until(std::int64_t end) {
    using Kind = capture::Moment::Kind;
    for (; next_ < thread_.moments.size() && thread_.moments[next_].ticks <= end; ++next_) {
      const auto [ticks, blocked_ns, place, kind, context, instruction] = thread_.moments[next_];
      if (ticks <= time_) continue;
      // Such a sample fell in the hook of a call whose own time is known.
      if (kind == Kind::running && logged_places_.contains(place)) continue;
      if (kind == Kind::running) {
        add(ticks, std::exchange(unsampled_, 0) + ticks - time_, place, Sample::running);
        continue;
      }
      // Before a start, an earlier thread had ended.
      const auto blocked =
          static_cast<std::int64_t>(static_cast<double>(blocked_ns) / ns_per_tick_);
      if (kind == Kind::waiting) run_until(ticks - blocked);
      add(ticks, ticks - time_, place, Sample::blocked);
    }
    run_until(end);
  }

  // The time goes to the last sample if nothing has come between, and otherwise to the next.
  void run_until(std::int64_t end) {
    if (end <= time_) return;
    const bool follows_sample = !samples_.empty() && samples_.back().kind == Sample::running &&
                                samples_.back().end == time_;
    if (follows_sample) {
      samples_.back().duration += static_cast<float>(end - time_);
    } else {
      unsampled_ = std::min(unsampled_ + end - time_,
                            static_cast<std::int64_t>(most_unsampled_ns / ns_per_tick_));
    }
    time_ = end;
  }

  void add_call(std::int64_t begin, std::int64_t end, std::uint32_t place) {
    if (end - begin >= call_period_) return add(end, end - begin, place, Sample::long_call);
    in_calls_ += end - begin;
    time_ = end;
    if (in_calls_ >= call_period_) add(end, std::exchange(in_calls_, 0), place, Sample::short_call);
  }

  const ThreadRecord& thread_;
  const double ns_per_tick_;
  const std::int64_t call_period_;
  std::int64_t time_;  // up to which all has been looked at
  std::unordered_set<std::uint32_t> logged_places_;
  std::size_t next_ = 0;
  std::int64_t unsampled_ = 0;
  std::int64_t in_calls_ = 0;
  std::vector<Sample> samples_;
};

// Joins the samples of each kind that are shorter than `period`.
void coarsen(std::vector<Sample>& samples, float period) {
  std::array<float, 4> carried{};
  std::size_t kept = 0;
  for (Sample sample : samples) {
    if (sample.duration < period) {
      float& carry = carried[sample.kind];
      if ((carry += sample.duration) < period) continue;
      sample.duration = std::exchange(carry, 0);
      if (sample.kind == Sample::long_call) sample.kind = Sample::short_call;
    }
    samples[kept++] = sample;
  }
  samples.resize(kept);
}

}  // namespace

std::vector<Sample> samples_of(const ThreadRecord& thread, double ns_per_tick, std::size_t most) {
  constexpr double least_call_period_ns = 500'000;
  constexpr std::int64_t most_call_samples = 4096;
  const std::int64_t life = thread.end - thread.begin;
  const auto period = std::max(static_cast<std::int64_t>(least_call_period_ns / ns_per_tick),
                               life / most_call_samples);
  std::vector<Sample> samples = WallSampler(thread, ns_per_tick, period).run();
  if (samples.size() > most) coarsen(samples, static_cast<float>(life) / static_cast<float>(most));
  return samples;
}

}  // namespace eaves::collect
