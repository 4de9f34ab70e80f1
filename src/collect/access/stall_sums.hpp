// Scales up what the stall model found in bursts, and adds it to a Profile with the kernel's time.
#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "collect/access/node_sample.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class StallSums {
 public:
  // Finds the location and the variable of a source. That is slow, and few sources need it.
  using Describe = std::function<profile::StallSource()>;

  void add_kernel_time(profile::NodeId node, const KernelTime& time) {
    nodes_[node].kernel += time;
  }
  // Call this once for each node and thread.
  void add_sample(profile::NodeId node, const NodeSample& sample);
  // `cell` is that of a traced block which ends in the node.
  void add_branch(profile::NodeId node, const NodeSample& sample, const capture::BlockCell& cell,
                  const Describe& describe);
  // `levels` counts those of the cache model.
  void add_point(profile::NodeId node, const NodeSample& sample, const capture::PointCell& cell,
                 std::size_t levels, const Describe& describe);

  void finish(profile::Profile& profile);

 private:
  using Kind = profile::StallSource::Kind;
  using SourceKey = std::tuple<profile::NodeId, Kind, profile::Location,
                               decltype(profile::Variable{}.identity())>;

  // The source was `seen` so many times, each of which stands for `scale`.
  void add_source(profile::NodeId node, Kind kind, std::int64_t seen, double scale,
                  const Describe& describe);

  std::map<profile::NodeId, profile::Stalls> nodes_;
  std::map<SourceKey, profile::StallSource> sources_;
};

}  // namespace eaves::collect
