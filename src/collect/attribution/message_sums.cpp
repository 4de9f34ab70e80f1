#include "collect/attribution/message_sums.hpp"

#include <algorithm>

namespace eaves::collect {

void MessageSums::add(Frames& frames, const capture::ThreadCounts& counts) {
  for (const capture::Messages& row : counts.messages) {
    const profile::NodeId node = frames.of(row.context).leaf;
    if (!node) continue;
    volumes_[{node, row.rank, row.peer}] += row.volume;
    if (row.rank != no_peer) ranks_.insert(row.rank);
  }
}

void MessageSums::finish(profile::Profile& profile, Catalog& catalog) const {
  for (const auto& [key, volume] : volumes_) {
    const auto& [node, rank, peer] = key;
    profile.traffic.push_back({node, rank, peer, volume});
  }
  const auto is_abort = [](const profile::Function& function) {
    return function.is_mpi && function.name == "MPI_Abort";
  };
  if (std::ranges::any_of(profile.functions, is_abort)) {
    profile.run.complete = false;
    catalog.note("The program called MPI_Abort.");
  }
  if (ranks_.size() > 1) {
    catalog.note(
        "The program started an MPI job, whose ranks are summed here as one. To tell them apart, "
        "put `eaves run --` between the launcher and the MPI program.");
  }
}

}  // namespace eaves::collect
