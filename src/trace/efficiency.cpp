#include "trace/efficiency.hpp"

#include <algorithm>
#include <set>

namespace eaves::trace {
namespace {

using Kind = Event::Kind;

// A lane's times within one region, or within the whole run.
class LaneTimes {
 public:
  LaneTimes(const Trace& trace, const Lane& lane, std::uint32_t region) {
    for (const EventSum& sum : lane.sums) {
      const std::vector<std::uint32_t>& regions = trace.places[sum.place].regions;
      if (region == no_function || std::ranges::count(regions, region) != 0)
        times_[static_cast<int>(sum.kind)] += static_cast<double>(sum.time);
    }
    const Rank& rank = *lane.rank;
    if (&trace.lanes[rank.main_lane] != &lane) return;
    // A region may begin before MPI_Init, or end after MPI_Finalize.
    span_ = region == no_function ? static_cast<double>(rank.end - rank.begin)
                                  : in(Kind::region)-in(Kind::init)-in(Kind::finalize);
  }

  [[nodiscard]] double in(Kind kind) const { return times_[static_cast<int>(kind)]; }
  [[nodiscard]] double span() const { return span_; }
  [[nodiscard]] double outside_mpi() const { return std::max(span_ - in(Kind::call), 0.0); }
  // Of the time at barriers, that at the end of a region lies outside the body.
  [[nodiscard]] double useful(double in_bodies_waiting) const {
    return std::max(span_ - in(Kind::fork)-in(Kind::nested_fork) +
                        in(Kind::body)-in(Kind::call)-in_bodies_waiting,
                    0.0);
  }

 private:
  std::array<double, static_cast<int>(Kind::region) + 1> times_{};
  double span_ = 0;  // of the thread that stands for its rank
};

// The end of a region has the place of the call that opened it, as the bodies do.
double waiting_in_bodies(const Trace& trace, const Lane& lane, std::uint32_t region) {
  std::set<std::uint32_t> openers;
  for (const EventSum& sum : lane.sums)
    if (sum.kind == Kind::body && sum.place != nowhere) openers.insert(sum.place);
  double time = 0;
  for (const EventSum& sum : lane.sums) {
    const bool is_wait = sum.kind == Kind::lock || sum.kind == Kind::barrier;
    if (is_wait && !openers.contains(sum.place) &&
        (region == no_function || std::ranges::count(trace.places[sum.place].regions, region) != 0))
      time += static_cast<double>(sum.time);
  }
  return time;
}

std::vector<LaneId> team_of(const Trace& trace, const Rank& rank) {
  std::vector<LaneId> team;
  const std::int32_t pid = trace.lanes[rank.main_lane].header->pid;
  for (const auto& [thread, id] : rank.lanes) {
    const Lane& lane = trace.lanes[id];
    if (id == rank.main_lane || (lane.header->pid == pid && lane.time_in(Kind::body) != 0))
      team.push_back(id);
  }
  return team;
}

bool is_job(const Trace& trace) {
  return trace.world_size > 1 && std::ranges::any_of(trace.ranks, &Rank::has_mpi);
}

void add_threads(const Trace& trace, const std::vector<LaneId>& members, Efficiency& efficiency) {
  double outside_mpi = 0;
  double in_regions = 0;
  double useful = 0;
  bool has_threads = false;
  for (const LaneId member : members) {
    const Rank& rank = *trace.lanes[member].rank;
    if (member != rank.main_lane) continue;
    const LaneTimes main(trace, trace.lanes[member], efficiency.region);
    outside_mpi += main.outside_mpi();
    in_regions += main.in(Kind::fork);
    const std::vector<LaneId> team = team_of(trace, rank);
    has_threads = has_threads || team.size() > 1;
    for (const LaneId id : team) {
      const Lane& lane = trace.lanes[id];
      useful += LaneTimes(trace, lane, efficiency.region)
                    .useful(waiting_in_bodies(trace, lane, efficiency.region)) /
                static_cast<double>(team.size());
    }
  }
  if (!has_threads || outside_mpi <= 0) return;
  efficiency.serial_fraction = std::max(1 - in_regions / outside_mpi, 0.0);
  efficiency.thread_efficiency = std::min(useful / outside_mpi, 1.0);
}

}  // namespace

std::vector<LaneId> members_of(const Trace& trace) {
  std::vector<LaneId> members;
  if (is_job(trace)) {
    for (const Rank& rank : trace.ranks)
      if (rank.has_mpi()) members.push_back(rank.main_lane);
  } else if (!trace.ranks.empty()) {
    members = team_of(trace, trace.ranks.front());
    if (members.size() == 1) members.clear();
  }
  return members;
}

void Efficiencies::add(const Call& call) {
  Savings& savings = lanes_[call.lane];
  const Event& event = call.events.front();
  if (event.kind == Kind::region) {
    for (const std::uint32_t region : trace_.places[event.place].regions)
      savings.by_region[region] += savings.since_region_change;
    savings.since_region_change = 0;
  } else if (event.summed_as() == Kind::call && event.end <= trace_.lanes[call.lane].rank->end) {
    const std::int64_t saved = call.saved - std::exchange(savings.so_far, call.saved);
    if (!trace_.places[event.place].regions.empty()) savings.since_region_change += saved;
  }
}

Efficiency Efficiencies::efficiency_of(std::uint32_t region, const std::vector<LaneId>& members,
                                       const std::vector<WaitSum>& waits) const {
  const bool of_ranks = is_job(trace_);
  Efficiency efficiency{.region = region, .members = members.size()};
  const auto count = static_cast<double>(members.size());
  std::int64_t first_begin = INT64_MAX;
  for (const LaneId id : members) first_begin = std::min(first_begin, trace_.lanes[id].rank->begin);

  // This is the time that a member spends in calls and not waiting.
  double mean_overhead = 0;
  for (const LaneId id : members) {
    const Lane& lane = trace_.lanes[id];
    const LaneTimes times(trace_, lane, region);
    const double useful =
        of_ranks ? times.outside_mpi() : times.useful(waiting_in_bodies(trace_, lane, region));
    efficiency.mean_useful_time += useful / count;
    efficiency.most_useful_time = std::max(efficiency.most_useful_time, useful);
    if (id == lane.rank->main_lane)
      mean_overhead += (times.span() - useful) / (of_ranks ? count : 1);

    const Savings& savings = lanes_[id];
    const bool is_whole = region == no_function;
    const double time = is_whole && times.span() > 0
                            ? static_cast<double>(lane.rank->end - first_begin)
                            : times.span();
    const auto saved = savings.by_region.find(region);
    const std::int64_t saved_ns = is_whole                           ? savings.so_far
                                  : saved != savings.by_region.end() ? saved->second
                                                                     : 0;
    efficiency.time = std::max(efficiency.time, time);
    efficiency.ideal_time = std::max(efficiency.ideal_time, time - static_cast<double>(saved_ns));
    efficiency.is_estimated |= lane.rank->least_level != 0;
  }

  // Without every message there is no replay, and only the overhead itself is taken to go away.
  efficiency.is_estimated |= of_ranks && members.size() < trace_.world_size;
  if (efficiency.is_estimated || !of_ranks) {
    for (const WaitSum& wait : waits) {
      const Place& place = trace_.places[wait.place];
      const Lane& lane = trace_.lanes[wait.lane];
      const auto is_final = [&](const EventSum& sum) {
        return sum.kind == Kind::finalize && sum.place == wait.place;
      };
      if (wait.lane == lane.rank->main_lane && (wait.pattern <= Pattern::collective) == of_ranks &&
          (region == no_function || std::ranges::count(place.regions, region) != 0) &&
          std::ranges::none_of(lane.sums, is_final))
        mean_overhead -= wait.time / (of_ranks ? count : 1);
    }
    efficiency.ideal_time = efficiency.time - mean_overhead;
  }
  efficiency.time = std::max(efficiency.time, efficiency.most_useful_time);
  efficiency.ideal_time =
      std::clamp(efficiency.ideal_time, efficiency.most_useful_time, efficiency.time);
  add_threads(trace_, members, efficiency);
  return efficiency;
}

std::vector<Efficiency> Efficiencies::finish(const std::vector<WaitSum>& waits) const {
  const std::vector<LaneId> members = members_of(trace_);
  if (members.empty()) return {};
  std::set<std::uint32_t> regions;
  for (const LaneId id : members) {
    for (const EventSum& sum : trace_.lanes[id].sums) {
      const std::vector<std::uint32_t>& around = trace_.places[sum.place].regions;
      if (sum.kind == Kind::region) regions.insert(around.begin(), around.end());
    }
  }
  std::vector<Efficiency> rows{efficiency_of(no_function, members, waits)};
  for (const std::uint32_t region : regions) rows.push_back(efficiency_of(region, members, waits));
  std::stable_sort(rows.begin() + 1, rows.end(),
                   [](const Efficiency& a, const Efficiency& b) { return a.time > b.time; });
  std::erase_if(rows, [](const Efficiency& row) { return row.most_useful_time <= 0; });
  return rows;
}

}  // namespace eaves::trace
