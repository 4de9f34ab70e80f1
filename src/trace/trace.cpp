#include "trace/trace.hpp"

#include <algorithm>
#include <string_view>

#include "trace/clocks.hpp"

namespace eaves::trace {
namespace {

std::int64_t ticks_of(const RankHeader& header) {
  std::int64_t longest = 0;
  for (const ThreadHeader& thread : header.threads)
    longest = std::max(longest, thread.end - thread.begin);
  return longest;
}

}  // namespace

std::int64_t Lane::time_in(Event::Kind kind) const {
  std::int64_t time = 0;
  for (const EventSum& sum : sums) time += sum.kind == kind ? sum.time : 0;
  return time;
}

void Trace::add_rank(std::uint32_t number, RankFile file,
                     const std::function<std::uint32_t(std::uint32_t node)>& place_of) {
  if (file.header().threads.empty()) return;
  std::vector<std::uint32_t> own_places;
  for (const std::uint32_t node : file.header().nodes)
    own_places.push_back(node == UINT32_MAX ? nowhere : place_of(node));
  Rank& rank = ranks.emplace_back(Rank{number, std::move(file), std::move(own_places)});
  for (const ThreadHeader& thread : rank.file.header().threads) {
    rank.lanes[thread.thread] = lanes.add({&rank, &thread});
    rank.least_level = std::max(rank.least_level, thread.thinning.least_level);
  }
  if (!rank.has_mpi()) return;
  by_number_.resize(std::max<std::size_t>(by_number_.size(), number + 1));
  by_number_[number] = &rank;
}

std::uint64_t Trace::event_count() const {
  std::uint64_t count = 0;
  for (const Lane& lane : lanes) count += lane.header->events.count;
  return count;
}

bool Trace::is_thinned() const { return std::ranges::any_of(lanes, &Lane::is_thinned); }

void Trace::finish() {
  set_provisional_clocks();
  set_times();
  if (nodes > 1) correct_clocks(*this);
  double first_ns = 0;
  for (const Lane& lane : lanes) {
    const auto begin_ns = static_cast<double>(lane.rank->clock.time_of(lane.header->begin));
    first_ns = &lane == lanes.data() ? begin_ns : std::min(first_ns, begin_ns);
  }
  for (Rank& rank : ranks) rank.clock.offset_ns += 1 - first_ns;
  set_times();

  for (Lane& lane : lanes) {
    const Rank& rank = *lane.rank;
    lane.samples = rank.file.samples_of(*lane.header);
    for (Sample& sample : lane.samples) {
      sample.end = rank.clock.time_of(sample.end);
      sample.duration *= static_cast<float>(rank.clock.ns_per_tick);
      sample.place = rank.places[sample.place];
    }
    lane.sums = lane.header->sums;
    for (EventSum& sum : lane.sums) {
      sum.place = rank.places[sum.place];
      const std::int64_t ticks = sum.time;
      for (std::int64_t* time : {&sum.time, &sum.least_time, &sum.most_time})
        *time = rank.clock.length_of(std::clamp<std::int64_t>(*time, 0, ticks));
    }
  }
  for (Rank& rank : ranks) {
    const Event::Kind telling = rank.has_mpi() ? Event::Kind::call : Event::Kind::fork;
    const auto claim = [&](const auto& entry) {
      const Lane& lane = lanes[entry.second];
      return std::pair(lane.time_in(telling), lane.time_in(Event::Kind::init));
    };
    rank.main_lane = std::ranges::max_element(rank.lanes, {}, claim)->second;
    const Lane& lane = lanes[rank.main_lane];
    const RankHeader& header = rank.file.header();
    rank.begin = header.initialised != 0 ? rank.clock.time_of(header.initialised) : lane.begin;
    rank.end = header.finalising != 0 ? rank.clock.time_of(header.finalising) : lane.end;
  }
}

// Nodes are first aligned on the return of MPI_Init, which ranks leave at about the same time. The
// longest-lived rank of a node has measured the rate of its ticks best.
void Trace::set_provisional_clocks() {
  std::map<std::string_view, std::vector<Rank*>> by_clock;
  for (Rank& rank : ranks) {
    std::vector<Rank*>& alike = by_clock[rank.file.header().clock];
    rank.node = alike.empty() ? nodes++ : alike.front()->node;
    alike.push_back(&rank);
  }
  for (const auto& [name, alike] : by_clock) {
    const auto life = [](const Rank* rank) {
      return std::pair(rank->has_mpi(), ticks_of(rank->file.header()));
    };
    const RankHeader& best = std::ranges::max(alike, {}, life)->file.header();
    const std::int64_t origin = best.initialised != 0 ? best.initialised : best.threads[0].begin;
    for (Rank* rank : alike) rank->clock = {origin, best.ns_per_tick};
  }
}

void Trace::set_times() {
  end = 0;
  for (Lane& lane : lanes) {
    lane.begin = lane.rank->clock.time_of(lane.header->begin);
    lane.end = lane.rank->clock.time_of(lane.header->end);
    end = std::max(end, lane.end);
  }
}

std::span<Event> CallReader::next() {
  call_.clear();
  while (!events_.is_at_end() && (call_.empty() || call_.back().has(Event::continues)))
    events_.read(call_.emplace_back());
  if (call_.empty()) return {};
  ++calls_;
  const Rank& rank = *lane_->rank;
  const Event& first = call_.front();
  std::int64_t begin = rank.clock.time_of(first.begin);
  if (!first.encloses()) begin = std::max(begin, floor_);
  const std::vector<Lane::Delay>& delays = lane_->delays;
  if (next_delay_ < delays.size() && delays[next_delay_].call == calls_)
    floor_ = delays[next_delay_++].end;
  const std::int64_t end = std::max(rank.clock.time_of(first.end), floor_);
  for (Event& event : call_) {
    event.begin = begin;
    event.end = end;
    event.place = rank.places[event.place];
    if (event.is_sampled_wait()) event.tag = static_cast<std::int32_t>(rank.places[event.tag]);
    if (event.kind != Event::Kind::collective)
      event.other = event.other != 0 ? std::min(rank.clock.time_of(event.other), end) : begin;
  }
  return call_;
}

Lane::Delay CallReader::delay(std::int64_t end) {
  for (Event& event : call_) event.end = end;
  ++next_delay_;
  return {calls_, floor_ = end};
}

}  // namespace eaves::trace
