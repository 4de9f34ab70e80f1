// What a journal says about counters, and the reading of a thread's files by it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "capture/format.hpp"

namespace eaves::capture {

struct Legend {
  struct Network {
    std::uint32_t nodes;
    std::vector<format::Arc> arcs;
  };

  // Copies of the Capture's own, which its user may move or change.
  Table<std::vector<Run>, Routine> runs;
  Table<RoutineId, Context> routine_of;

  Table<std::vector<format::SlotRecord>, Routine> slots;
  std::vector<format::PageRecord> pages;
  std::vector<format::TallyRecord> tallies;
  std::vector<Network> networks;
  std::vector<format::TrafficRecord> traffic;
  std::set<ContextId> own;  // at or under a root of Origin::own

  [[nodiscard]] ThreadCounts read_thread(const std::string& stem, std::uint32_t thread) const;
};

// The run among `runs`, which are by address, that starts at `address`; or else one that holds it.
const Run* run_holding(const std::vector<Run>& runs, Address address);

}  // namespace eaves::capture
