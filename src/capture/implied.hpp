// Works out the counts of the edges that have no counter (format::ImpliedRecord).
#pragma once

#include <cstdint>
#include <vector>

#include "capture/capture.hpp"

namespace eaves::capture {

class ImpliedEdges {
 public:
  ImpliedEdges() = default;
  // `capture` has its runs and all its ways, among which are the `implied` ones.
  ImpliedEdges(const Capture& capture, std::vector<WayId> implied);

  // The transfers that were counted, and those that follow from them, in the order of
  // ThreadCounts::transfers.
  [[nodiscard]] std::vector<Transfer> complete(const std::vector<Transfer>& counted) const;

 private:
  // An instruction that has an implied edge. These are in order of routine and address, so an
  // implied edge leads to a later one.
  struct Fork {
    WayId way;
    Id<Fork> next;  // where the run ends that this leads to
  };
  struct Ends {
    Id<Fork> from;
    Id<Fork> to;
  };

  [[nodiscard]] std::vector<Transfer> in_order(const std::vector<Transfer>& transfers) const;

  Table<Fork> forks_;
  Table<Ends, Way> ends_;
  Table<std::uint32_t, Context> ranks_;  // in order of routine
};

}  // namespace eaves::capture
