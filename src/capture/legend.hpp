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
  // What a counter counts: transfers along `way`, or else the amounts of `instruction`, if it has a
  // context at all.
  struct Entry {
    ContextId context;
    WayId way;
    Address instruction = 0;
  };
  struct Tally {
    Entry entry;
    format::Counter counter;
  };
  struct Arc {
    Tally tally;
    std::uint32_t from;
    std::uint32_t to;
    std::int32_t unit = 1;
  };
  struct Network {
    std::uint32_t nodes;
    std::vector<Arc> arcs;
  };
  // What a context's fixed slots count, where they count anything.
  struct Frame {
    RoutineId routine;
    WayId entry;
    ContextId caller;
    WayId back;
  };

  Table<std::vector<Run>, Routine> runs;     // a copy of the Capture's, which its user may change
  Table<std::vector<Entry>, Routine> slots;  // after the fixed ones, and without a context
  Table<Frame, Context> frames;
  std::vector<format::PageRecord> pages;
  std::vector<Tally> tallies;
  std::vector<Network> networks;
  std::vector<format::TrafficRecord> traffic;
  std::set<ContextId> own;  // at or under a root of Origin::own

  [[nodiscard]] ThreadCounts read_thread(const std::string& stem, std::uint32_t thread) const;
};

// The run among `runs`, which are by address, that starts at `address`; or else one that holds it.
const Run* run_holding(const std::vector<Run>& runs, Address address);

}  // namespace eaves::capture
