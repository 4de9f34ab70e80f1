#include "collect/ledger.hpp"

#include <algorithm>

#include "collect/line_sums.hpp"
#include "collect/work_table.hpp"

namespace eaves::collect {

void Ledger::open_thread(const profile::Thread& thread) {
  if (thread_) {
    for (const std::size_t i : tallies_of_[thread_]) open_[profile_.tallies[i].node] = closed;
  }
  profile::ThreadId& id = threads_[{thread.pid, thread.number}];
  if (!id) {
    id = profile_.threads.add(thread);
    tallies_of_.add({});
  }
  thread_ = id;
  for (const std::size_t i : tallies_of_[thread_]) open_[profile_.tallies[i].node] = i;
}

profile::Tally& Ledger::open_tally(profile::NodeId node) {
  open_.resize(profile_.nodes.size(), closed);
  open_[node] = profile_.tallies.size();
  tallies_of_[thread_].push_back(open_[node]);
  profile_.tallies.push_back({node, thread_});
  return profile_.tallies.back();
}

void Ledger::finish() {
  for (profile::Tally& tally : profile_.tallies) {
    clamp_to_zero(tally.calls, tally.iterations, tally.instructions, tally.bytes_read,
                  tally.bytes_written);
  }
  for (const profile::NodeId node : mixes_.ids()) {
    std::vector<profile::Mix>& mixes = mixes_[node];
    std::erase_if(mixes, [](const profile::Mix& mix) { return mix.instructions <= 0; });
    std::ranges::sort(mixes, {}, &profile::Mix::kind);
    const bool lists_all = std::ranges::any_of(mixes, is_vector_or_float);
    for (profile::Mix& mix : mixes) {
      clamp_to_zero(mix.operations, mix.masked_lanes, mix.active_lanes);
      if (lists_all || mix.kind.operation == x86::Operation::integer) {
        profile_.mixes.push_back({node, mix});
      }
    }
  }
}

}  // namespace eaves::collect
