// Adds up what the MPI calls of each node moved, over threads and processes.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "collect/attribution/frames.hpp"
#include "collect/catalog.hpp"

namespace eaves::collect {

class MessageSums {
 public:
  void add(Frames& frames, const capture::ThreadCounts& counts);
  void finish(profile::Profile& profile, Catalog& catalog) const;

 private:
  std::map<std::tuple<profile::NodeId, std::int32_t, std::int32_t>, Volume> volumes_;
  std::set<std::int32_t> ranks_;
};

}  // namespace eaves::collect
