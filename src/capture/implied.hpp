// Works out the counts of the edges that have no counter (format::ImpliedRecord).
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include "capture/capture.hpp"

namespace eaves::capture {

class ImpliedEdges {
 public:
  explicit ImpliedEdges(const Capture& capture);

  // Appends the counts of the implied edges. `transfers` holds everything that one thread counted
  // in one context, or a sum of several such lists.
  void complete(std::vector<Transfer>& transfers);

  // The basic block that the edge leads to or into, if any. It is one of the capture's.
  [[nodiscard]] const BasicBlock* target_of(EdgeId edge) const { return targets_[edge]; }

 private:
  // An instruction that has an implied edge. These are in order of routine and address, so an
  // implied edge leads to a later one.
  struct Fork {
    EdgeId edge;
    Id<Fork> next;  // at the end of the basic block that the edge leads to
    std::int64_t surplus = 0;
  };
  struct Ends {
    Id<Fork> from;
    Id<Fork> to;
  };

  void add(Id<Fork> fork, std::int64_t count);

  Table<Fork> forks_;
  Table<Ends, Edge> ends_;
  Table<const BasicBlock*, Edge> targets_;
  std::priority_queue<Id<Fork>, std::vector<Id<Fork>>, std::greater<>> pending_;
};

}  // namespace eaves::capture
