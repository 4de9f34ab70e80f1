// An event is a time that a thread spent in MPI, in an OpenMP runtime or in a named region. The
// engine, the stored trace and its analysis all use these structs.
//
// A thread's events are in the order of their ends. An MPI call has one event for each message or
// collective operation that it starts or completes, and all of them have the times of the call.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/volume.hpp"

namespace eaves {

struct Event {
  enum class Kind : std::uint8_t {
    none,
    call,  // of MPI, with nothing more to say of it
    init,
    finalize,
    send,
    receive,
    probe,  // sees the next message of a channel, and leaves it there
    collective,
    barrier,  // of OpenMP, as are the next two
    lock,
    idle,  // a worker between two parallel regions
    // The remaining kinds enclose other events.
    fork,  // a parallel region, on the thread that opened it
    nested_fork,
    body,    // one thread's part of a parallel region, or a task that it ran at the region's end
    region,  // the thread's named regions were those of `place`
  };
  // Bits of `flags`. A blocking operation both starts and completes.
  enum Flag : std::uint8_t {
    starts = 1,
    completes = 2,
    continues = 4,     // the next event belongs to the same call
    is_awaited = 8,    // of a start: a later event completes it
    is_polling = 16,   // the call stands for a long series of unsuccessful tests
    is_inferred = 32,  // the event was derived from others, or from time samples
  };
  // The `tag` of a collective operation says who needs whose data.
  enum Shape : std::int32_t { all_to_all, from_root, to_root, partial };

  static constexpr std::uint8_t highest_level = 63;

  std::int64_t begin = 0;
  std::int64_t end = 0;
  // For a send or a receive, when it was started. For a wait in OpenMP, when the awaited thread was
  // ready. For a collective operation this is no time, but the bytes received.
  std::int64_t other = 0;
  std::int64_t bytes = 0;
  std::uint32_t place = 0;      // a calling context, in the terms of the stage that holds the event
  std::int32_t peer = no_peer;  // a world rank; the root of a collective; or the awaited thread
  // Of a sampled wait for a lock, this is the place where the holder was, or 0 if that is unknown.
  std::int32_t tag = 0;
  std::uint32_t communicator = 0;  // an index into the process's own list; the world is 0
  // Both ends of an operation give it the same sequence number, so both keep it or neither does
  // when their logs are thinned out. Several tags share one sequence.
  std::uint32_t sequence = 0;
  // A message's exact place among those of its channel, which is counted after the run. For a
  // persistent collective operation, it tells which one that is.
  std::uint32_t ordinal = 0;
  std::uint32_t request = 0;  // is the same in a start and its completion; 0 for a blocking call
  Kind kind = Kind::none;
  std::uint8_t flags = 0;
  // A call stays in a thinned log if its level or its weight is high enough (see Thinning).
  std::uint8_t level = 0;
  std::uint8_t weight = 0;

  [[nodiscard]] constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] constexpr std::int64_t duration() const { return end - begin; }
  [[nodiscard]] constexpr bool is_mpi() const { return kind <= Kind::collective; }
  [[nodiscard]] constexpr bool is_message() const {
    return kind >= Kind::send && kind <= Kind::probe;
  }
  [[nodiscard]] constexpr bool is_sampled_wait() const {
    return kind == Kind::lock && has(is_inferred);
  }
  [[nodiscard]] constexpr bool encloses() const { return kind >= Kind::fork; }

  // The kind of the EventSum that this event counts towards.
  [[nodiscard]] constexpr Kind summed_as() const {
    return is_message() || kind == Kind::collective ? Kind::call : kind;
  }
};

// One in 2^n sequence numbers has level n or higher. Neighbours share a level, so that the messages
// of one exchange tend to stay together.
constexpr std::uint8_t level_of(std::uint32_t sequence) {
  constexpr std::uint32_t neighbours = 16;
  std::uint64_t hash = (sequence / neighbours + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  return static_cast<std::uint8_t>(std::countl_zero(hash | 2));
}

// A call has the highest level of any of its events.
constexpr std::uint8_t level_of(const Event& event) {
  const bool is_rare = event.kind == Event::Kind::init || event.kind == Event::Kind::finalize;
  return is_rare ? Event::highest_level : level_of(event.sequence);
}

// What a log keeps once it has reached its budget: a sample of all calls, chosen by level, and
// every call that is long or that closely follows a long time without calls.
struct Thinning {
  std::uint8_t least_level = 0;
  std::uint8_t least_weight = 0;  // a weight is the number of bits in a time

  [[nodiscard]] constexpr bool is_on() const { return least_level != 0; }
  [[nodiscard]] constexpr bool keeps(std::uint8_t level, std::uint8_t weight) const {
    return level >= least_level || weight >= least_weight;
  }
};

// All the calls of one kind that a thread made in one place, whether their events were kept or not.
struct EventSum {
  std::uint32_t place = 0;
  Event::Kind kind = Event::Kind::none;
  bool is_sampled = false;  // of a lock: it was taken too often to be followed to the end
  std::uint16_t next = 0;   // the engine's own
  std::int64_t calls = 0;
  std::int64_t time = 0;
  std::int64_t least_time = INT64_MAX;
  std::int64_t most_time = 0;

  constexpr void add(std::int64_t duration) {
    ++calls;
    time += duration;
    least_time = std::min(least_time, duration);
    most_time = std::max(most_time, duration);
  }
};

}  // namespace eaves
