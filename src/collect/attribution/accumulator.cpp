#include "collect/attribution/accumulator.hpp"

#include <algorithm>

#include "collect/layout/work_table.hpp"
#include "collect/source/line_sums.hpp"

namespace eaves::collect {
namespace {

// Most code copies a few structures through vector registers, which does not make it vector code.
bool makes_mix_matter(const profile::Mix& mix) {
  constexpr std::int64_t many = 10'000;
  if (mix.instructions <= 0) return false;
  return isa::is_flop(mix.kind.operation, isa::FlopRule::advisor) || mix.masked_lanes != 0 ||
         mix.kind.operation == isa::Operation::unclassified ||
         (is_vector_or_float(mix) && mix.instructions >= many);
}

bool is_always_listed(const profile::Mix& mix) {
  return is_vector_or_float(mix) || mix.kind.operation == isa::Operation::integer;
}

}  // namespace

void Accumulator::open_thread(const profile::Thread& thread) {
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

profile::Tally& Accumulator::open_tally(profile::NodeId node) {
  if (node.index >= open_.size()) {
    // These tables grow with the table of nodes.
    constexpr std::size_t step = 1024;
    open_.reserve(profile_.nodes.capacity() + step);
    plain_mixes_.reserve(open_.capacity());
    mixes_.reserve(open_.capacity());
    open_.resize(profile_.nodes.size() + step, closed);
    plain_mixes_.resize(open_.size());
    mixes_.resize(open_.size());
  }
  open_[node] = profile_.tallies.size();
  tallies_of_[thread_].push_back(open_[node]);
  profile_.tallies.push_back({node, thread_});
  return profile_.tallies.back();
}

void Accumulator::finish() {
  for (profile::Tally& tally : profile_.tallies) {
    clamp_to_zero(tally.calls, tally.iterations, tally.instructions, tally.bytes_read,
                  tally.bytes_written);
  }
  std::vector<profile::Mix> mixes;
  profile_.mixes.reserve(profile_.nodes.size() * 2);
  for (const profile::NodeId node : mixes_.ids()) {
    mixes = mixes_[node];
    const bool lists_all = std::ranges::any_of(mixes, makes_mix_matter);
    for (std::size_t i = 0; i < plain_mixes_[node].instructions.size(); ++i) {
      const std::int64_t count = plain_mixes_[node].instructions[i];
      const profile::Mix mix{{PlainMix<std::int64_t>::operations[i]}, count, count};
      if (count != 0 && (lists_all || is_always_listed(mix))) add_mix(mixes, mix);
    }
    std::ranges::sort(mixes, {}, &profile::Mix::kind);
    for (profile::Mix& mix : mixes) {
      clamp_to_zero(mix.operations, mix.masked_lanes, mix.active_lanes);
      if (mix.instructions > 0 && (lists_all || is_always_listed(mix)))
        profile_.mixes.push_back({node, mix});
    }
  }
}

}  // namespace eaves::collect
