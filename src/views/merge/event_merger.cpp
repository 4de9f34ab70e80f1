#include "views/merge/event_merger.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/ratio.hpp"
#include "profile/ownership.hpp"

namespace eaves::views {
namespace {

// Analysing this many takes some seconds.
constexpr std::uint64_t most_events_in_passing = 10'000'000;

profile::Runtime runtime_at(const profile::Profile& profile, profile::NodeId node) {
  const profile::Function& function = profile.functions[profile.nodes[node].function];
  if (function.is_mpi) return profile::Runtime::mpi;
  return function.module ? profile::runtime_of(function.name, profile.modules[function.module])
                         : profile::Runtime::none;
}

// The nearest function at or above a node that the user wrote; failing that, the nearest that is of
// no run-time library; and failing that, its own.
profile::FunctionId owner_of(const profile::Profile& profile, profile::NodeId node) {
  profile::FunctionId of_application;
  for (profile::NodeId at = node; at; at = profile.nodes[at].parent) {
    const profile::FunctionId id = profile.nodes[at].function;
    const profile::Function& function = profile.functions[id];
    if (function.is_python && function.location.file &&
        profile::is_users_script(profile.files[function.location.file]))
      return id;
    if (!function.module || function.is_mpi) continue;
    const profile::Module& module = profile.modules[function.module];
    if (!profile::is_application(function.name, module)) continue;
    const bool has_source = static_cast<bool>(function.location.file);
    if (has_source ? profile::is_users(profile, id, function.location)
                   : !profile::is_installed(module.path) && !function.name.starts_with('_'))
      return id;
    if (!of_application) of_application = id;
  }
  return of_application ? of_application : profile.nodes[node].function;
}

}  // namespace

void EventMerger::add(const profile::Profile& profile, const Placement& placement,
                      const std::filesystem::path& file) {
  std::error_code ignored;
  if (needs_.use == EventNeeds::Use::none || !std::filesystem::exists(file, ignored)) return;
  trace::Trace& trace = events_->trace;
  try {
    trace.add_rank(profile.run.rank, trace::RankFile(file), [&](std::uint32_t node) {
      return node < profile.nodes.size() ? place_of(profile, placement, {node}) : trace::nowhere;
    });
  } catch (const Error& error) {
    if (notes_.empty()) notes_.push_back(fmt::format("Events are missing: {}.", error.what()));
    return;
  }
  if (trace.ranks.empty() || trace.ranks.back().number != profile.run.rank) return;
  known_ns_.resize(trace.lanes.size());
  const std::map<std::uint32_t, trace::LaneId>& lanes = trace.ranks.back().lanes;
  for (const profile::Tally& tally : profile.tallies) {
    const auto lane =
        tally.cpu_ns + tally.wait_ns != 0 ? lanes.find(tally.thread.index) : lanes.end();
    if (lane != lanes.end()) known_ns_[lane->second] += tally.cpu_ns + tally.wait_ns;
  }
  if (!profile.run.omissions.empty()) known_ns_[trace.ranks.back().lanes.begin()->second] = -1;
}

std::uint32_t EventMerger::place_of(const profile::Profile& profile, const Placement& placement,
                                    profile::NodeId node) {
  const ContextId context = placement.contexts[node];
  const auto group = static_cast<trace::Place::Group>(runtime_at(profile, node));
  std::vector<trace::Place>& places = events_->trace.places;
  const auto [known, is_new] = places_.try_emplace({context, group}, places.size());
  if (!is_new) return known->second;
  trace::Place& place =
      places.emplace_back(trace::Place{context.index, model_[model_[context].function].code.index,
                                       placement.functions[owner_of(profile, node)].index, group});
  for (ContextId at = context; at; at = model_[at].parent)
    if (model_[model_[at].code].is_region())
      place.regions.insert(place.regions.begin(), model_[at].code.index);
  return known->second;
}

void EventMerger::finish() {
  trace::Trace& trace = events_->trace;
  std::vector<std::string>& notes = model_.run.notes;
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  if (trace.ranks.empty()) return;
  if (needs_.use == EventNeeds::Use::in_passing && trace.event_count() > most_events_in_passing) {
    notes.emplace_back(
        "This job has too many events to analyse in passing; --view efficiency and waits do.");
    return;
  }
  try {
    trace.world_size = model_.run.world_size;
    trace.finish();
    events_->analysis = trace::analyse(trace, needs_.intervals);
  } catch (const Error& error) {
    notes.push_back(fmt::format("Events are missing: {}.", error.what()));
    return;
  }
  events_->crowding = crowding();
  add_waits_to_codes();
  model_.events = std::move(events_);
}

void EventMerger::add_waits_to_codes() {
  for (const trace::WaitSum& wait : events_->analysis.waits) {
    const CodeId function{events_->trace.places[wait.place].function};
    if (is_of_mpi(wait.pattern)) model_[function].waited_ns += static_cast<std::int64_t>(wait.time);
  }
}

// It cannot be told if a part of the run was left out. A worker's last sleep is not recorded, so
// only the threads that stand for their ranks count.
double EventMerger::crowding() const {
  if (std::ranges::count(known_ns_, -1) != 0 || events_->analysis.members.empty()) return 0;
  std::int64_t life_ns = 0;
  std::int64_t known_ns = 0;
  for (const trace::Rank& rank : events_->trace.ranks) {
    const trace::Lane& lane = events_->trace.lanes[rank.main_lane];
    life_ns += lane.end - lane.begin;
    known_ns += known_ns_[rank.main_lane];
  }
  return std::max(1 - ratio(known_ns, life_ns), 0.0);
}

}  // namespace eaves::views
