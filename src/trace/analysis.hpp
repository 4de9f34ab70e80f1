// All that is concluded from a trace, in one pass over its events.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "trace/critical_path.hpp"
#include "trace/efficiency.hpp"
#include "trace/timeline.hpp"

namespace eaves::trace {

// Of the messages whose two ends were found. One lasts from the call that starts its send to the
// end of the call that completes its receive.
struct MessageTimes {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t least_bytes = INT64_MAX;
  std::int64_t most_bytes = 0;
  std::int64_t time = 0;
  std::int64_t least_time = INT64_MAX;
  std::int64_t most_time = 0;

  void add(const Message& message);
};

struct ByteRange {
  std::int64_t least = INT64_MAX;
  std::int64_t most = 0;
};

struct Analysis {
  static std::uint64_t pair_of(std::uint32_t first, std::uint32_t second) {
    return std::uint64_t{first} << 32 | second;
  }

  std::vector<LaneId> members;  // as members_of() gives them
  std::vector<WaitSum> waits;
  std::vector<Efficiency> efficiencies;
  std::vector<PathFunction> critical_path;
  std::unordered_map<std::uint64_t, MessageTimes> messages;  // by sender and receiver
  std::array<MessageTimes, 64> sizes;                        // by the number of bits in their bytes
  // The greater of what a call of a collective operation sent and received, by rank and function.
  std::unordered_map<std::uint64_t, ByteRange> collective_bytes;
  Timeline timeline;
};

// The timeline has about `intervals` at most, and is empty if that is 0. Call this once.
Analysis analyse(Trace& trace, std::size_t intervals);

}  // namespace eaves::trace
