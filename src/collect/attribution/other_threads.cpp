#include "collect/attribution/other_threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace eaves::collect {
namespace {

using profile::NodeId;

// Without FLOPs, less CPU time than this is not worth a note.
constexpr double least_told_ns = 10e6;
constexpr std::size_t most_regions_told = 8;

// Whether the thread has run a body that another thread handed over.
bool has_served(const capture::Capture& capture, const capture::ThreadCounts& counts) {
  std::set<capture::ContextId> visited;
  for (const capture::Transfer& transfer : counts.transfers)
    visited.insert(visited.end(), transfer.context);
  return std::ranges::any_of(visited, [&](capture::ContextId id) {
    const capture::Context& context = capture.contexts[id];
    return is_handed_over(context.origin) && !visited.contains(context.parent);
  });
}

// Mixes are kept for all threads together, so a thread's FLOPs go by its instructions.
Table<double, profile::Node> flop_per_instruction(const profile::Profile& profile) {
  Table<double, profile::Node> flop(profile.nodes.size());
  Table<double, profile::Node> instructions(profile.nodes.size());
  for (const auto& [node, mix] : profile.mixes)
    if (isa::is_flop(mix.kind.operation, isa::FlopRule::standard))
      flop[node] += static_cast<double>(mix.operations);
  for (const profile::Tally& tally : profile.tallies)
    instructions[tally.node] += static_cast<double>(tally.instructions);
  for (const NodeId node : flop.ids()) flop[node] /= std::max(instructions[node], 1.0);
  return flop;
}

struct Share {
  double part = 0;
  double whole = 0;

  void add(bool is_part) {
    part += is_part ? 1 : 0;
    ++whole;
  }
  [[nodiscard]] double value() const { return whole != 0 ? part / whole : 0; }
};

}  // namespace

void OtherThreads::add_thread(const capture::Capture& capture, const capture::ThreadCounts& counts,
                              profile::ThreadId thread, Counter& counter) {
  const bool may_be_pool = profile_.threads[thread].number != 0 && !has_served(capture, counts);
  Timeline& timeline = timelines_.emplace_back(Timeline{thread, may_be_pool});
  for (std::size_t i = 1; i < counts.moments.size(); ++i) {
    const capture::Moment& moment = counts.moments[i];
    if (moment.kind == capture::Moment::Kind::start) continue;
    timeline.intervals.push_back({counts.moments[i - 1].ns, moment.ns,
                                  counter.place_of(moment.context, moment.instruction).node,
                                  moment.kind == capture::Moment::Kind::running});
  }
}

std::vector<OtherThreads::Interval> OtherThreads::times_in(const Selects& nodes) const {
  std::vector<Interval> all;
  for (const Timeline& timeline : timelines_)
    std::ranges::copy_if(timeline.intervals, std::back_inserter(all),
                         [&](const Interval& interval) { return nodes(interval.node); });
  std::ranges::sort(all, {}, &Interval::begin_ns);
  std::vector<Interval> merged;
  for (const Interval& interval : all) {
    if (merged.empty() || merged.back().end_ns < interval.begin_ns) merged.push_back(interval);
    merged.back().end_ns = std::max(merged.back().end_ns, interval.end_ns);
  }
  return merged;
}

// A node's work is divided as its samples are. One without samples goes by its whole thread.
void OtherThreads::add_note(const std::string& subject, const std::vector<Interval>& times,
                            const Selects& counts) {
  std::map<profile::ThreadId, Share> of_thread;
  std::map<std::pair<profile::ThreadId, NodeId>, Share> of_node;
  for (const Timeline& timeline : timelines_) {
    for (const Interval& sample : timeline.intervals) {
      if (!timeline.may_be_pool || !sample.is_running || !counts(sample.node)) continue;
      const auto time = std::ranges::lower_bound(times, sample.end_ns, {}, &Interval::end_ns);
      const bool overlaps = time != times.end() && time->begin_ns < sample.end_ns;
      of_thread[timeline.thread].add(overlaps);
      of_node[{timeline.thread, sample.node}].add(overlaps);
    }
  }
  std::erase_if(of_thread, [](const auto& thread) { return thread.second.part == 0; });
  if (of_thread.empty()) return;

  const Table<double, profile::Node> density = flop_per_instruction(profile_);
  double flop = 0;
  double cpu_ns = 0;
  for (const profile::Tally& tally : profile_.tallies) {
    const auto thread = of_thread.find(tally.thread);
    if (thread == of_thread.end() || !counts(tally.node)) continue;
    const auto node = of_node.find({tally.thread, tally.node});
    const double share = (node != of_node.end() ? node->second : thread->second).value();
    flop += share * density[tally.node] * static_cast<double>(tally.instructions);
    cpu_ns += share * static_cast<double>(tally.cpu_ns);
  }
  if (flop < 1 && cpu_ns < least_told_ns) return;
  profile_.run.notes.push_back(
      fmt::format("While {} ran, other threads did about {:.0f} FLOP in {:.2f} s of CPU time. "
                  "Eaves cannot tell whose work that was, so it is not included there.",
                  subject, flop, cpu_ns / 1e9));
}

void OtherThreads::note_only(const Selects& is_kept, const Selects& is_left_out) {
  add_note("what --only names", times_in(is_kept), is_left_out);
}

void OtherThreads::note_regions(const Selects& is_measured) {
  if (std::ranges::none_of(timelines_, &Timeline::may_be_pool)) return;
  // Regions lie above all other nodes. So a node's regions are its innermost and that one's
  // parents.
  Table<NodeId, profile::Node> innermost;
  for (const NodeId id : profile_.nodes.ids()) {
    const profile::Node& node = profile_.nodes[id];
    const bool is_region =
        profile_.functions[node.function].kind == profile::Function::Kind::region;
    innermost.add(is_region ? id : node.parent ? innermost[node.parent] : NodeId{});
  }
  const auto regions_of = [&](NodeId node) {
    std::vector<profile::FunctionId> regions;
    for (NodeId at = innermost[node]; at; at = profile_.nodes[at].parent)
      regions.push_back(profile_.nodes[at].function);
    return regions;
  };

  std::map<profile::FunctionId, std::int64_t> lengths_ns;
  for (const Timeline& timeline : timelines_)
    for (const Interval& interval : timeline.intervals)
      for (const profile::FunctionId region : regions_of(interval.node))
        lengths_ns[region] += interval.end_ns - interval.begin_ns;
  std::vector<std::pair<profile::FunctionId, std::int64_t>> longest(lengths_ns.begin(),
                                                                    lengths_ns.end());
  std::ranges::stable_sort(longest, std::greater(), [](const auto& row) { return row.second; });
  longest.resize(std::min(longest.size(), most_regions_told));

  for (const auto& row : longest) {
    const auto is_inside = [&](NodeId node) {
      return std::ranges::count(regions_of(node), row.first) != 0;
    };
    add_note(profile_.functions[row.first].name, times_in(is_inside),
             [&](NodeId node) { return !innermost[node] && is_measured(node); });
  }
}

}  // namespace eaves::collect
