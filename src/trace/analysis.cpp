#include "trace/analysis.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace eaves::trace {
namespace {

class Analyser : public Observer {
 public:
  Analyser(const Trace& trace, std::size_t intervals) : trace_(trace) {
    if (intervals != 0) timeline_.emplace(trace, intervals);
  }

  void add(const Call& call) override {
    const std::array<Causes::Origin, 2> origins = causes_.add(call);
    path_.add(call);
    efficiencies_.add(call);
    if (timeline_) timeline_->add(call, origins);
    const Event& event = call.events.front();
    if (event.kind != Event::Kind::collective || !event.has(Event::starts)) return;
    ByteRange& range = analysis_.collective_bytes[Analysis::pair_of(
        rank_of(call.lane), trace_.places[event.place].function)];
    const std::int64_t bytes = std::max(event.bytes, event.other);
    range = {std::min(range.least, bytes), std::max(range.most, bytes)};
  }

  void add(const Message& message) override {
    analysis_.messages[Analysis::pair_of(rank_of(message.sender), rank_of(message.receiver))].add(
        message);
    analysis_.sizes[std::bit_width(static_cast<std::uint64_t>(message.bytes))].add(message);
    if (timeline_) timeline_->add(message);
  }

  Analysis finish() {
    analysis_.members = members_of(trace_);
    analysis_.waits = causes_.finish();
    analysis_.efficiencies = efficiencies_.finish(analysis_.waits);
    // A run that is not parallel is all critical.
    const bool is_serial = analysis_.members.empty() && !trace_.ranks.empty();
    analysis_.critical_path =
        path_.functions(is_serial ? std::vector{trace_.ranks[0].main_lane} : analysis_.members);
    if (timeline_) analysis_.timeline = timeline_->finish(causes_);
    return std::move(analysis_);
  }

 private:
  [[nodiscard]] std::uint32_t rank_of(LaneId lane) const { return trace_.lanes[lane].rank->number; }

  const Trace& trace_;
  Causes causes_{trace_};
  CriticalPath path_{trace_};
  Efficiencies efficiencies_{trace_};
  std::optional<TimelineBuilder> timeline_;
  Analysis analysis_;
};

}  // namespace

void MessageTimes::add(const Message& message) {
  const std::int64_t duration = message.received - message.sent;
  ++messages;
  bytes += message.bytes;
  least_bytes = std::min(least_bytes, message.bytes);
  most_bytes = std::max(most_bytes, message.bytes);
  time += duration;
  least_time = std::min(least_time, duration);
  most_time = std::max(most_time, duration);
}

Analysis analyse(Trace& trace, std::size_t intervals) {
  Analyser analyser(trace, intervals);
  replay(trace, analyser);
  return analyser.finish();
}

}  // namespace eaves::trace
