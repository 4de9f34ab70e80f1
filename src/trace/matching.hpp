// What the two ends of a message, and the members of a collective operation, are known by.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "trace/trace.hpp"

namespace eaves::trace {

struct OperationKey {
  std::uint64_t communicator = 0;
  std::int32_t sender = no_peer;
  std::int32_t receiver = no_peer;
  std::int32_t tag = 0;
  std::uint32_t number = 0;

  bool operator==(const OperationKey&) const = default;

  [[nodiscard]] std::uint64_t hash() const {
    const auto pair = [](std::uint32_t high, std::uint32_t low) {
      return std::uint64_t{high} << 32 | low;
    };
    std::uint64_t hash = communicator;
    for (const std::uint64_t word : {pair(sender, receiver), pair(tag, number)})
      hash = (hash ^ hash >> 31 ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
  }
  struct Hash {
    std::size_t operator()(const OperationKey& key) const noexcept { return key.hash(); }
  };
};

// Returns nothing unless the other end is a rank of the trace.
inline std::optional<OperationKey> message_key(const Trace& trace, const Rank& rank,
                                               const Event& event) {
  const Rank* peer = trace.mpi_rank(event.peer);
  if (peer == nullptr) return {};
  const auto own = static_cast<std::int32_t>(rank.number);
  const bool sends = event.kind == Event::Kind::send;
  const bool is_thinned = rank.least_level != 0 || peer->least_level != 0;
  return OperationKey{rank.file.header().communicators[event.communicator].id,
                      sends ? own : event.peer, sends ? event.peer : own, event.tag,
                      is_thinned ? event.sequence : event.ordinal};
}

// MPI_Finalize counts as a collective operation of the world.
inline bool is_collective(const Event& event) {
  return event.kind == Event::Kind::collective || event.kind == Event::Kind::finalize;
}

inline OperationKey collective_key(const Rank& rank, const Event& event) {
  if (event.kind == Event::Kind::finalize) return {.tag = -1};
  return {.communicator = rank.file.header().communicators[event.communicator].id,
          .tag = static_cast<std::int32_t>(event.ordinal),
          .number = event.sequence};
}

inline std::size_t member_count(const Trace& trace, const Rank& rank, const Event& event) {
  const std::size_t listed = rank.file.header().communicators[event.communicator].members.size();
  return listed != 0 ? listed : trace.world_size;
}

// Gives the lane with the earliest time.
class LaneQueue {
 public:
  struct Entry {
    std::int64_t time;
    LaneId lane;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  void push(Entry entry) {
    entries_.push_back(entry);
    std::ranges::push_heap(entries_, std::greater{}, &Entry::time);
  }
  Entry pop() {
    std::ranges::pop_heap(entries_, std::greater{}, &Entry::time);
    const Entry first = entries_.back();
    entries_.pop_back();
    return first;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace eaves::trace
