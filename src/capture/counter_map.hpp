// Maps each counter of a thread's counts file to what it counts, as the journal describes, and
// reads such files.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "capture/format.hpp"

namespace eaves::capture {

struct CounterMap {
  // A counter counts either transfers along `edge` or the probe values of `instruction`. An entry
  // without a context is unused.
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
  // The edges that a context's two fixed slots count, if it has them.
  struct Frame {
    RoutineId routine;
    EdgeId entry;
    ContextId caller;
    EdgeId back;
  };

  // A copy of the Capture's blocks, because the Capture's user may change those.
  Table<std::vector<BasicBlock>, Routine> basic_blocks;
  Table<std::vector<Entry>, Routine> slots;  // after the fixed ones, and without a context
  Table<Frame, Context> frames;
  std::vector<format::PageRecord> pages;
  std::vector<Tally> tallies;
  std::vector<Network> networks;
  std::vector<format::MessagesRecord> messages;
  std::vector<std::pair<PythonFlops, format::Counter>> python_flops;
  std::set<ContextId> own;  // at or under a root of Origin::own

  [[nodiscard]] ThreadCounts read_thread(const std::string& stem, std::uint32_t thread) const;
};

// The basic block among `basic_blocks`, which are by address, that starts at `address`; or else one
// that holds it.
const BasicBlock* basic_block_holding(const std::vector<BasicBlock>& basic_blocks, Address address);

}  // namespace eaves::capture
