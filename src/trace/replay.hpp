// Goes through the calls of all lanes in the order of their ends, matches the ends of messages and
// the members of collective operations, and works out who waited for whom. It also runs a second
// clock for each lane, on which calls of MPI take no time but that of waiting.
//
// Memory holds only the operations that are under way at one time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "trace/trace.hpp"

namespace eaves::trace {

enum class Pattern : std::uint8_t { late_sender, late_receiver, collective, barrier, serial, lock };
inline constexpr std::array<std::string_view, 6> pattern_names{
    "late-sender", "late-receiver", "collective", "barrier", "serial", "lock"};

// The part of one call in which its thread waited for another.
struct Wait {
  Pattern pattern;
  std::int64_t begin;
  std::int64_t ready;  // when the other was
  LaneId late;         // none if it is unknown, or not in the trace
  std::int32_t late_rank = no_peer;
  std::int64_t since = 0;  // when the two were last in step
  // The other's events are missing, so this comes from the times of like calls.
  bool is_estimated = false;

  [[nodiscard]] std::int64_t duration() const { return ready - begin; }
};

struct Call {
  LaneId lane;
  std::span<const Event> events;
  std::span<const Wait> waits;  // in order
  // How much sooner the lane would have come to the call's end on a network that costs nothing.
  std::int64_t saved = 0;
};

struct Message {
  LaneId sender;
  LaneId receiver;
  std::int64_t sent;  // when the call that started it began
  std::int64_t received;
  std::int64_t bytes;
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void add(const Call& call) = 0;
  virtual void add(const Message& message) = 0;
};

// Adds the delays to the lanes that keep any message from arriving before it was sent.
void replay(Trace& trace, Observer& observer);

}  // namespace eaves::trace
