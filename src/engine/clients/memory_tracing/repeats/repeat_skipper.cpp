#include "engine/clients/memory_tracing/repeats/repeat_skipper.hpp"

#include <algorithm>

namespace eaves::engine {

RepeatSkipper::~RepeatSkipper() {
  if (mapped_ != room_.begin) unmap({room_.begin, mapped_});
}

void RepeatSkipper::take(TraceWords trace) {
  while (!trace.empty()) trace = trace.subspan(is_skipping() ? skip(trace) : analyse(trace));
}

std::size_t RepeatSkipper::analyse(TraceWords trace) {
  std::size_t begin = 0;
  std::size_t at = 0;
  const auto pass_on_so_far = [&] {
    pass_on(trace.subspan(begin, at - begin));
    begin = at;
  };
  while (at < trace.size() && !is_skipping()) {
    // A longer period holds the shorter ones, and so saves more.
    if (const std::uint64_t words = finder_.see(&trace[at]);
        words > period_.size() && words <= room_.size() / sizeof(std::uint64_t)) {
      pass_on_so_far();
      begin_recording(words);
    }
    at += traced_block_of(&trace[at]).words;
    if (!period_.empty() && position_ + (at - begin) >= period_.size()) pass_on_so_far();
  }
  pass_on_so_far();
  return at;
}

void RepeatSkipper::pass_on(TraceWords part) {
  if (part.empty()) return;
  const bool is_logged = state_ == State::measuring;
  if (is_logged) last_level_.begin_part();
  analyses_.follow(part, false);
  if (is_logged && !last_level_.end_part(position_ + part.size())) return give_up_period();
  if (state_ == State::searching) return;
  const std::span rest = period_.subspan(position_);
  if (part.size() > rest.size()) return give_up_period();
  if (state_ == State::recording)
    std::ranges::copy(part, rest.begin());
  else if (!std::ranges::equal(part, rest.first(part.size())))
    return give_up_period();
  position_ += part.size();
  if (position_ == period_.size()) end_period();
}

void RepeatSkipper::begin_recording(std::uint64_t words) {
  give_up_period();
  const Address end = align_up(room_.begin + words * sizeof(std::uint64_t));
  if (end > mapped_ && !map_fresh({mapped_, end}, read_write)) return;
  mapped_ = std::max(mapped_, end);
  period_ = {pointer_to<std::uint64_t>(room_.begin), words};
  state_ = State::recording;
}

void RepeatSkipper::end_period() {
  // Each level of the cache model settles one period after the level above it.
  constexpr int most_measured_periods = 6;
  position_ = 0;
  if (state_ == State::recording) {
    digest_ = {};
    for (std::size_t at = 0; at < period_.size(); at = digest_.words)
      digest_.add(PeriodFinder::Digest::of(&period_[at]));
    counters_.clear();
    analyses_.list_results(period_, counters_);
    measured_periods_ = 0;
    state_ = State::measuring;
  } else if (counters_.measure()) {
    state_ = State::skipping;
    return;
  } else if (++measured_periods_ == most_measured_periods) {
    return give_up_period();
  }
  last_level_.clear();
  analyses_.begin_period();
}

void RepeatSkipper::give_up_period() {
  state_ = State::searching;
  period_ = {};
  position_ = 0;
}

std::size_t RepeatSkipper::skip(TraceWords trace) {
  std::size_t at = 0;
  std::uint64_t periods = 0;
  while (at < trace.size()) {
    const std::size_t words = std::min(trace.size() - at, period_.size() - position_);
    if (!std::ranges::equal(trace.subspan(at, words), period_.subspan(position_, words))) break;
    at += words;
    position_ += words;
    if (position_ == period_.size()) {
      position_ = 0;
      ++periods;
    }
  }
  if (periods != 0) {
    counters_.advance(periods);
    analyses_.repeat_period(periods);
    finder_.skip(digest_, periods);
  }
  last_level_.advance(periods, position_);
  if (at < trace.size()) catch_up();
  return at;
}

void RepeatSkipper::catch_up() {
  if (!is_skipping()) return give_up_period();
  last_level_.rewind();
  constexpr std::size_t buffer_words = trace_buffer::bytes / sizeof(std::uint64_t);
  std::size_t begin = 0;
  for (std::size_t at = 0; at < position_;) {
    finder_.see(&period_[at]);
    at += traced_block_of(&period_[at]).words;
    if (at == position_ || at - begin >= buffer_words || is_event(&period_[at])) {
      analyses_.follow(period_.subspan(begin, at - begin), true);
      begin = at;
    }
  }
  give_up_period();
}

}  // namespace eaves::engine
