// The file in which the engine logs one thread's events (base/event.hpp). Times are ticks of the
// processor's time-stamp counter, and places are ids of contexts.
//
//   STEM.N.events  an EventsHeader, the EventSums, the staged Events, and the packed ones
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/event.hpp"

namespace eaves::capture {

namespace format {

inline std::string events_path(const std::string& stem, std::uint32_t thread) {
  return stem + '.' + std::to_string(thread) + ".events";
}

struct EventsHeader {
  // The call or the wait that the thread is in. It has an end if it is over but not yet logged: an
  // unsuccessful test that the next may continue, or the barrier after which a worker is idle.
  Event pending;
  std::uint32_t packed_bytes;
  std::uint32_t sums;
  Thinning thinning;
  // The thread has been in the named regions of this context since then, if that is not 0.
  std::uint32_t region_place;
  std::int64_t region_since;
  std::array<std::uint16_t, 1024> sum_chains;  // the first sum of each hash chain, plus one
};

// The parts of the file. Each is written from its start, and is followed by a hole. A load
// waits for a recent store to the same offset in another page. So the parts that every call writes
// begin at offsets that differ from each other's, and from those of the busy fields of a Thread.
constexpr std::size_t events_header_offset = 0x900;
constexpr std::size_t event_sums_offset = 0x1b00;
constexpr std::size_t staged_events_offset = 764 * std::size_t{1024} + 0xa00;
constexpr std::size_t events_offset = 1024 * std::size_t{1024};
constexpr std::size_t most_event_sums =
    (staged_events_offset - event_sums_offset) / sizeof(EventSum);
constexpr std::size_t most_staged_events = 4096;
static_assert(staged_events_offset + most_staged_events * sizeof(Event) <= events_offset);
static_assert(events_header_offset + sizeof(EventsHeader) <= event_sums_offset);

}  // namespace format

struct ThreadEvents {
  std::vector<Event> events;
  std::vector<EventSum> sums;
  Thinning thinning;
};

// Returns what the file holds, without any row whose context is not below `contexts`. What the
// thread was still in when its process ended lasts until `end`.
ThreadEvents read_events(const std::string& path, std::size_t contexts, std::int64_t end);

}  // namespace eaves::capture
