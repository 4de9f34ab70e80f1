// What a journal says about counters, and the reading of a thread's files by it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "capture/format.hpp"

namespace eaves::capture {

struct CounterMap {
  // What a counter counts: transfers along `edge`, or else the probe values of `instruction`, if it
  // has a context at all.
  struct Entry {
    ContextId context;
    EdgeId edge;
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
    EdgeId entry;
    ContextId caller;
    EdgeId back;
  };

  Table<std::vector<BasicBlock>, Routine>
      basic_blocks;                          // a copy of the Capture's, which its user may change
  Table<std::vector<Entry>, Routine> slots;  // after the fixed ones, and without a context
  Table<Frame, Context> frames;
  std::vector<format::PageRecord> pages;
  std::vector<Tally> tallies;
  std::vector<Network> networks;
  std::vector<format::MessagesRecord> traffic;
  std::set<ContextId> own;  // at or under a root of Origin::own

  [[nodiscard]] ThreadCounts read_thread(const std::string& stem, std::uint32_t thread) const;
};

// The basic block among `basic_blocks`, which are by address, that starts at `address`; or else one
// that holds it.
const BasicBlock* basic_block_holding(const std::vector<BasicBlock>& basic_blocks, Address address);

}  // namespace eaves::capture
