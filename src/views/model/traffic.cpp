#include "views/model/traffic.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace eaves::views {

void MpiActivity::add(const profile::Profile& profile, bool by_rank) {
  ranks.insert(static_cast<std::int32_t>(profile.run.rank));
  if (std::ranges::none_of(profile.functions, &profile::Function::is_mpi)) return;
  any = true;

  std::map<profile::FunctionId, Collective> functions;
  for (const profile::Tally& tally : profile.tallies) {
    const profile::FunctionId id = profile.nodes[tally.node].function;
    if (!profile.functions[id].is_mpi) continue;
    Collective& function = functions[id];
    function.calls += tally.calls;
    function.cost += cost_of(tally);
  }

  std::map<std::pair<std::int32_t, std::int32_t>, Volume> peers;
  for (const profile::NodeMessages& row : profile.traffic) {
    functions[profile.nodes[row.node].function].cost += cost_of(row.volume);
    if (row.volume.messages_sent != 0 || row.volume.messages_received != 0) messages += row.volume;
    if (by_rank && row.peer != no_peer) peers[{row.rank, row.peer}] += row.volume;
  }
  for (const auto& [pair, volume] : peers) {
    const auto [rank, peer] = pair;
    ranks.insert(rank);
    if (volume.messages_sent != 0)
      sent.push_back({rank, peer, volume.messages_sent, volume.bytes_sent});
    if (volume.messages_received != 0)
      received.push_back({peer, rank, volume.messages_received, volume.bytes_received});
  }

  for (auto& [id, function] : functions) {
    calls += function.calls;
    cost += function.cost;
    function.name = profile.functions[id].name;
    function.rank = profile.run.rank;
    if (by_rank && profile.functions[id].is_collective) collectives.push_back(std::move(function));
  }
}

}  // namespace eaves::views
