#include "trace/critical_path.hpp"

#include <algorithm>
#include <map>

#include "trace/samples.hpp"

namespace eaves::trace {

void CriticalPath::add(const Call& call) {
  if (call.waits.empty()) return;
  const Wait& wait = call.waits.back();
  if (wait.late && !call.events.front().has(Event::is_inferred))
    steps_[call.lane].push_back({wait.ready, wait.late.index});
}

std::vector<PathFunction> CriticalPath::functions(const std::vector<LaneId>& peers) const {
  if (peers.empty()) return {};
  std::map<std::uint32_t, PathFunction> by_function;
  Table<std::size_t, Lane> hints(trace_.lanes.size());
  // Returns the time that the samples in a span stand for.
  const auto add = [&](LaneId lane, std::int64_t from, std::int64_t to, double PathFunction::*sum) {
    double sampled = 0;
    visit_samples(trace_.lanes[lane], from, to, hints[lane], [&](const Sample& sample, double ns) {
      const std::uint32_t function = trace_.places[sample.place].function;
      if (function != no_function)
        by_function.try_emplace(function, PathFunction{function}).first->second.*sum += ns;
      sampled += ns;
    });
    return sampled;
  };
  const auto rank_of = [&](LaneId lane) -> const Rank& { return *trace_.lanes[lane].rank; };
  for (const LaneId lane : peers)
    add(lane, rank_of(lane).begin, rank_of(lane).end, &PathFunction::mean_time);

  LaneId lane =
      rank_of(std::ranges::max(peers, {}, [&](LaneId id) { return rank_of(id).end; })).main_lane;
  const std::int64_t end = rank_of(lane).end;
  std::int64_t time = end;
  double sampled = 0;
  while (time > rank_of(lane).begin) {
    const std::deque<Step>& steps = steps_[lane];
    const auto after =
        std::ranges::partition_point(steps, [&](const Step& step) { return step.time < time; });
    const std::int64_t begin =
        std::max(after != steps.begin() ? after[-1].time : INT64_MIN, rank_of(lane).begin);
    sampled += add(lane, begin, std::exchange(time, begin), &PathFunction::time);
    if (time > rank_of(lane).begin) lane = {after[-1].from};
  }

  // Samples only divide the path's length between the functions.
  std::vector<PathFunction> functions;
  for (auto [function, row] : by_function) {
    if (sampled > 0) row.time *= static_cast<double>(end - time) / sampled;
    row.mean_time /= static_cast<double>(peers.size());
    functions.push_back(row);
  }
  std::ranges::stable_sort(functions, std::greater{}, [](const PathFunction& row) {
    return std::pair(row.time, row.mean_time);
  });
  return functions;
}

}  // namespace eaves::trace
