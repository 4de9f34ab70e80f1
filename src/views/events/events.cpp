#include "views/events/events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "views/model/grouping.hpp"

namespace eaves::views {

std::vector<CauseSum> causes_of(const Model& model, bool by_remedy) {
  if (!model.events) return {};
  const trace::Trace& trace = model.events->trace;
  using Key = std::tuple<trace::Pattern, std::uint32_t, bool>;
  std::map<Key, std::pair<CauseSum, std::set<std::uint32_t>>> sums;
  for (const trace::WaitSum& wait : model.events->analysis.waits) {
    const trace::Cause& cause = wait.cause;
    Key key{wait.pattern, cause.function, cause.is_in_runtime};
    if (by_remedy && is_of_mpi(wait.pattern)) std::get<0>(key) = trace::Pattern::late_sender;
    if (by_remedy && wait.pattern == trace::Pattern::lock)
      key = {wait.pattern, trace.places[wait.place].owner, false};
    auto& [sum, late] = sums[key];
    if (sum.greatest == nullptr)
      sum = {.pattern = wait.pattern,
             .function = {cause.function},
             .is_in_runtime = cause.is_in_runtime,
             .greatest = &wait};
    sum.ns += wait.time;
    if (cause.is_blocked) sum.blocked_ns += wait.time;
    sum.is_estimated |= wait.is_estimated;
    // Chance makes anybody late now and then.
    if (!cause.lane || wait.time < sum.greatest->time / 5) continue;
    const trace::Lane& lane = trace.lanes[cause.lane];
    late.insert(is_of_mpi(wait.pattern) ? lane.rank->number : lane.header->thread);
  }
  std::vector<CauseSum> causes;
  for (auto& [key, entry] : sums) {
    entry.first.late.assign(entry.second.begin(), entry.second.end());
    causes.push_back(std::move(entry.first));
  }
  std::ranges::stable_sort(causes, std::greater{}, &CauseSum::ns);
  return causes;
}

std::string pattern_name(trace::Pattern pattern) {
  return std::string(trace::pattern_names[static_cast<std::size_t>(pattern)]);
}

std::string group_name(trace::Place::Group group) {
  return std::string(major_groups[static_cast<std::size_t>(group)]);
}

std::string lane_name(const Model& model, trace::LaneId id) {
  const trace::Lane& lane = model.events->trace.lanes[id];
  std::string thread = fmt::format("thread {}", lane.header->thread);
  if (model.run.world_size == 1) return thread;
  const std::string rank = fmt::format("rank {}", lane.rank->number);
  return lane.rank->lanes.size() == 1 ? rank : rank + ' ' + thread;
}

std::string late_ones(const CauseSum& cause) {
  constexpr std::size_t most_listed = 8;
  const std::string_view noun = is_of_mpi(cause.pattern) ? "rank" : "thread";
  if (cause.late.empty()) return "";
  if (cause.late.size() > most_listed) return counted(std::ssize(cause.late), noun);
  return rank_list(cause.late).replace(0, std::string_view("rank").size(), noun);
}

std::vector<std::string> event_notes(const Model& model) {
  if (!model.events) {
    return {"This result has no events. `eaves run` records them, unless --event-budget is 0."};
  }
  const trace::Trace& trace = model.events->trace;
  std::vector<std::string> notes;
  if (trace.is_thinned()) {
    notes.emplace_back(
        "The events outgrew their budget, so waits are estimated from all long calls and a sample "
        "of the others. `eaves run --event-budget SIZE` keeps more.");
  }
  if (trace.ranks.size() < trace.world_size) {
    notes.push_back(
        fmt::format("Only {} of {} ranks have events here, so waits for the others are estimated.",
                    trace.ranks.size(), trace.world_size));
  }
  if (model.events->is_crowded()) {
    notes.push_back(fmt::format(
        "Threads were without a core for {} of their time, which makes them late by chance. The "
        "machine was busy, or has fewer cores than the run has threads.",
        format(100 * model.events->crowding, Unit::percent)));
  }
  return notes;
}

PopFigures::PopFigures(const trace::Efficiency& row)
    : values{row.mean_useful_time / row.time, row.mean_useful_time / row.most_useful_time,
             row.most_useful_time / row.time, row.most_useful_time / row.ideal_time,
             row.ideal_time / row.time} {}

}  // namespace eaves::views
