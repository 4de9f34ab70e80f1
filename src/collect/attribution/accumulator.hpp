// Adds up counts by node, one thread at a time, before they go into the Profile.
#pragma once

#include <map>
#include <vector>

#include "collect/layout/work_table.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class Accumulator {
 public:
  explicit Accumulator(profile::Profile& profile) : profile_(profile) {}

  // The open thread's tally of `node`. The reference is valid until the next call.
  profile::Tally& tally(profile::NodeId node) {
    if (node.index >= open_.size() || open_[node] == closed) return open_tally(node);
    return profile_.tallies[open_[node]];
  }

  // The two parts of a node's mix over all threads. Likewise valid until the next call.
  PlainMix<std::int64_t>& plain_mix(profile::NodeId node) {
    tally(node);
    return plain_mixes_[node];
  }
  std::vector<profile::Mix>& mixes(profile::NodeId node) {
    tally(node);
    return mixes_[node];
  }

  // A process keeps its threads' numbers across an exec, so a thread can be opened again.
  void open_thread(const profile::Thread& thread);
  [[nodiscard]] profile::ThreadId thread() const { return thread_; }
  void finish();

 private:
  static constexpr std::size_t closed = SIZE_MAX;

  profile::Tally& open_tally(profile::NodeId node);

  profile::Profile& profile_;
  std::map<std::pair<std::int32_t, std::uint32_t>, profile::ThreadId> threads_;
  profile::ThreadId thread_;
  Table<std::vector<std::size_t>, profile::Thread> tallies_of_;  // indices into the profile's
  Table<std::size_t, profile::Node> open_;                       // likewise
  Table<PlainMix<std::int64_t>, profile::Node> plain_mixes_;
  Table<std::vector<profile::Mix>, profile::Node> mixes_;
};

}  // namespace eaves::collect
