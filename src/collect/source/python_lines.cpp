#include "collect/source/python_lines.hpp"

#include <algorithm>

namespace eaves::collect {

void add_native_work_to_python_lines(const profile::Profile& profile, LineSums& lines) {
  if (std::ranges::none_of(profile.functions, &profile::Function::is_python)) return;
  const auto is_python = [&](profile::NodeId id) {
    return profile.functions[profile.nodes[id].function].is_python;
  };
  // For each native node beneath a Python function, the node that this function called.
  Table<profile::NodeId, profile::Node> called;
  for (const profile::NodeId id : profile.nodes.ids()) {
    const profile::NodeId parent = profile.nodes[id].parent;
    called.add(!parent || is_python(id) ? profile::NodeId{}
               : is_python(parent)      ? id
                                        : called[parent]);
  }
  const auto line_of = [&](profile::NodeId node) -> profile::Line& {
    const profile::Node& call = profile.nodes[called[node]];
    return lines.of(profile.nodes[call.parent].function, call.call_site);
  };

  for (const profile::Tally& tally : profile.tallies) {
    if (!called[tally.node]) continue;
    profile::Line& line = line_of(tally.node);
    line.instructions += tally.instructions;
    line.bytes += tally.bytes_read + tally.bytes_written;
    line.cpu_ns += tally.cpu_ns;
    line.probes += tally.probes;
  }
  for (const auto& [node, mix] : profile.mixes) {
    if (!called[node] || !isa::is_flop(mix.kind.operation, isa::FlopRule::advisor)) continue;
    profile::Line& line = line_of(node);
    line.advisor_flop += mix.operations;
    if (isa::is_flop(mix.kind.operation, isa::FlopRule::standard)) line.flop += mix.operations;
  }
}

}  // namespace eaves::collect
