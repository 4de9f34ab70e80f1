// Marks the nodes whose figures are lower bounds because of cold calls (profile::Node).
#pragma once

#include <tuple>
#include <vector>

#include "collect/attribution/counter.hpp"

namespace eaves::collect {

class ColdMarks {
 public:
  explicit ColdMarks(profile::Profile& profile) : nodes_(profile.nodes) {}

  // Call this once the image's counts have been added.
  void add_image(const capture::Capture& capture, Frames& frames, Counter& counter);
  // Another image may have kept a path that is cold in this one, so this comes after the last.
  // Returns whether there was any cold call.
  bool finish();

 private:
  void mark_callers(profile::NodeId caller, profile::NodeId row);

  Table<profile::Node>& nodes_;
  // The caller, the place and the function of each cold call.
  std::vector<std::tuple<profile::NodeId, profile::Location, profile::FunctionId>> calls_;
  Table<profile::NodeId, profile::Node> marked_up_to_;
};

}  // namespace eaves::collect
