#include "profile/probe_share.hpp"

#include <algorithm>
#include <utility>

namespace eaves::profile {
namespace {

// These were fitted to native runs of the workloads in bench/ that are not marked as held out, and
// `bench/run times` grades them on those that are. A look-up also delays the jump that it stands
// for.
constexpr double own_share_of_probes = 0.27;
constexpr double own_share_of_lookups = 0.45;

// Returns Eaves' share.
std::int64_t deduct(auto& row) {
  const ProbeTime probes = std::exchange(row.probes, {});
  const double own_ns = own_share_of_probes * static_cast<double>(probes.probe_ns) +
                        own_share_of_lookups * static_cast<double>(probes.lookup_ns);
  const std::int64_t deducted_ns = std::min(static_cast<std::int64_t>(own_ns), row.cpu_ns);
  row.cpu_ns -= deducted_ns;
  return deducted_ns;
}

NodeId overhead_node(const Profile& profile) {
  for (const NodeId id : profile.nodes.ids()) {
    const Node& node = profile.nodes[id];
    if (!node.parent && profile.functions[node.function].name == overhead_name) return id;
  }
  return {};
}

}  // namespace

void deduct_probe_time(Profile& profile) {
  for (Line& line : profile.lines) deduct(line);
  for (Disassembly& instruction : profile.disassembly) deduct(instruction);

  Table<std::int64_t, Thread> own_ns(profile.threads.size());
  for (Tally& tally : profile.tallies) own_ns[tally.thread] += deduct(tally);
  const NodeId overhead = overhead_node(profile);
  for (Tally& tally : profile.tallies)
    if (tally.node == overhead) tally.cpu_ns += std::exchange(own_ns[tally.thread], 0);
  for (const ThreadId thread : own_ns.ids())
    if (overhead && own_ns[thread] != 0)
      profile.tallies.push_back({.node = overhead, .thread = thread, .cpu_ns = own_ns[thread]});
}

}  // namespace eaves::profile
