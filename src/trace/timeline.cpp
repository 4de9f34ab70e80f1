#include "trace/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "base/index.hpp"

namespace eaves::trace {

TimelineBuilder::TimelineBuilder(const Trace& trace, std::size_t most_intervals)
    : trace_(trace), most_messages_(most_intervals / 8) {
  // A call makes up to three intervals: the gap before it, its wait and its rest.
  const auto intervals_of = [](const Lane& lane) {
    return 3 * lane.header->events.count + lane.samples.size();
  };
  // What the lanes with few intervals leave is shared by the others.
  std::vector<std::uint64_t> counts;
  for (const Lane& lane : trace.lanes) counts.push_back(intervals_of(lane));
  std::ranges::sort(counts);
  std::uint64_t share = 0;
  std::uint64_t left = most_intervals;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    share = std::max<std::uint64_t>(left / (counts.size() - i), 2);
    left -= std::min({counts[i], share, left});
  }
  for (const Lane& lane : trace.lanes) {
    const std::int64_t least_ns = intervals_of(lane) <= share
                                      ? 0
                                      : (lane.end - lane.begin) / static_cast<std::int64_t>(share);
    builders_.add({GapFiller(lane), least_ns});
  }
  timeline_.lanes.resize(trace.lanes.size());
}

bool TimelineBuilder::are_alike(const LaneInterval& a, const LaneInterval& b) const {
  return a.state == b.state &&
         (a.place == b.place || trace_.places[a.place].function == trace_.places[b.place].function);
}

void TimelineBuilder::add(const Call& call, const std::array<Causes::Origin, 2>& origins) {
  const Event& event = call.events.front();
  if (event.encloses()) return;
  GapFiller& gaps = builders_[call.lane].gaps;
  fill(call.lane, event.begin);
  const auto add_until = [&](std::int64_t end, LaneInterval interval) {
    interval.begin = std::max(gaps.time(), event.begin);
    interval.end = end;
    interval.place = event.place;
    if (interval.end > interval.begin) add(call.lane, interval);
    gaps.skip_to(end);
  };
  const LaneInterval rest{{.state = Interval::State::in_call}};
  // A worker does not count as idle before MPI_Init and after MPI_Finalize.
  if (event.kind == Event::Kind::idle && call.waits.empty()) return gaps.skip_to(event.end);
  for (std::size_t i = 0; i < call.waits.size(); ++i) {
    gaps.skip_to(call.waits[i].begin);
    add_until(call.waits[i].ready,
              {{.state = Interval::State::waiting}, false, call.waits[i].pattern, origins[i]});
  }
  add_until(event.end, rest);
}

void TimelineBuilder::fill(LaneId lane, std::int64_t until) {
  builders_[lane].gaps.fill(until, [&](const Interval& interval) { add(lane, {interval}); });
}

void TimelineBuilder::add(LaneId lane, const LaneInterval& interval) {
  LaneBuilder& builder = builders_[lane];
  const std::int64_t length = interval.end - interval.begin;
  if (length >= builder.least_ns || interval.begin != builder.joined_end) show_joined(lane);
  if (length >= builder.least_ns) return show(lane, interval);

  auto credit = std::ranges::find_if(
      builder.credits, [&](const Credit& known) { return are_alike(known.example, interval); });
  if (credit == builder.credits.end()) {
    // Like lanes start from different credits, or else all would show the same thing at once.
    const double share = std::ldexp(hash_of(lane.index, builder.credits.size()), -32) - 0.5;
    credit = builder.credits.insert(
        credit,
        {interval, static_cast<std::int64_t>(share * static_cast<double>(builder.least_ns))});
  }
  if (length > credit->example.end - credit->example.begin) credit->example = interval;
  credit->ns += length;
  if (builder.joined_begin == builder.joined_end) builder.joined_begin = interval.begin;
  builder.joined_end = interval.end;
  if (builder.joined_end - builder.joined_begin >= builder.least_ns) show_joined(lane);
}

void TimelineBuilder::show_joined(LaneId lane) {
  LaneBuilder& builder = builders_[lane];
  if (builder.joined_begin == builder.joined_end) return;
  Credit& most = *std::ranges::max_element(builder.credits, {}, [](const Credit& credit) {
    const bool has_occurred = credit.example.end != credit.example.begin;
    return std::pair(has_occurred, credit.ns);
  });
  LaneInterval joined = most.example;
  joined.begin = std::exchange(builder.joined_begin, builder.joined_end);
  joined.end = builder.joined_end;
  joined.is_coarse = joined.begin != most.example.begin || joined.end != most.example.end;
  most.ns -= joined.end - joined.begin;
  for (Credit& credit : builder.credits) credit.example.end = credit.example.begin;
  show(lane, joined);
}

void TimelineBuilder::show(LaneId lane, const LaneInterval& interval) {
  if (interval.place == nowhere) return;
  std::vector<LaneInterval>& shown = timeline_.lanes[lane];
  // Two calls stay apart, unless they are shown coarsely.
  const bool may_join = interval.state <= Interval::State::blocked || interval.is_coarse;
  if (!may_join || shown.empty() || shown.back().end != interval.begin ||
      !are_alike(shown.back(), interval))
    return shown.push_back(interval);
  shown.back().end = interval.end;
  shown.back().is_coarse |= interval.is_coarse;
}

// Messages are chosen by a hash of their number, since a stride could hit the same pair each time.
void TimelineBuilder::add(const Message& message) {
  std::vector<Message>& kept = timeline_.messages;
  ++messages_;
  if (hash_of(messages_, messages_) % timeline_.message_stride != 0) return;
  kept.push_back(message);
  if (kept.size() <= most_messages_) return;
  timeline_.message_stride *= 2;
  std::erase_if(kept, [&](const Message& old) {
    return hash_of(old.received, timeline_.message_stride) >> 31 != 0;
  });
}

Timeline TimelineBuilder::finish(const Causes& causes) {
  for (const LaneId lane : builders_.ids()) {
    fill(lane, trace_.lanes[lane].end);
    show_joined(lane);
    for (LaneInterval& interval : timeline_.lanes[lane])
      if (interval.state == Interval::State::waiting)
        interval.cause = causes.cause_of(interval.origin.batch);
  }
  return std::move(timeline_);
}

}  // namespace eaves::trace
