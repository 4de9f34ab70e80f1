// The form of events in the engine's log. The first touch of a page costs about a nanosecond for
// each of its bytes, so an event holds only what cannot be foreseen. A call that repeats an earlier
// one takes five bytes, and not 64:
//
//   1 byte             the event's sort, the width of its times, and whether it has changes
//   2 x 2, 4 or 8      the time from the last event's end to its own, and its duration
//   3, with changes    four bits for the length of each change
//   6 x 0 to 8         the bits in which each further word differs from what was expected
//
// An event is expected to be like the last one of its sort, with the next sequence number.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/event.hpp"

namespace eaves::capture {

using EventWords = std::array<std::uint64_t, 8>;

// This equals a bit_cast, whose wide loads of fields that have just been stored would stall.
constexpr EventWords words_of(const Event& event) {
  const auto pair = [](std::uint32_t low, std::uint32_t high) {
    return std::uint64_t{high} << 32 | low;
  };
  return {static_cast<std::uint64_t>(event.begin),
          static_cast<std::uint64_t>(event.end),
          static_cast<std::uint64_t>(event.other),
          static_cast<std::uint64_t>(event.bytes),
          pair(event.place, event.peer),
          pair(event.tag, event.communicator),
          pair(event.sequence, event.ordinal),
          pair(event.request, static_cast<int>(event.kind) | event.flags << 8 | event.level << 16 |
                                  event.weight << 24)};
}

// One object either packs a series of events, or unpacks it.
class EventPacker {
  static constexpr std::size_t lengths_bytes = 3;

 public:
  static constexpr std::size_t most_bytes = 1 + lengths_bytes + sizeof(Event);

  // Returns the end of the packed event. It may change all of `most_bytes`.
  std::byte* pack(const EventWords& words, std::byte* out) {
    const std::uint64_t interval = words[1] - std::exchange(last_end_, words[1]);
    const std::uint64_t duration = words[1] - words[0];
    const std::size_t sort = sort_of(words);
    std::size_t head = sort;
    std::size_t width = narrowest;
    for (; width < 8 && (interval | duration) >> 8 * width != 0; width *= 2) head += wider;
    put(out + 1, interval);
    put(out + 1 + width, duration);
    std::byte* end = out + 1 + 2 * width;

    EventWords& expected = expected_[sort];
    std::uint64_t any_change = 0;
#pragma GCC unroll 6
    for (std::size_t i = times; i < words.size(); ++i) any_change |= words[i] ^ expected[i];
    if (any_change != 0) {
      head |= has_changes;
      end = pack_changes(words, expected, end);
    }
    ++expected[sequence_word];
    *out = static_cast<std::byte>(head);
    return end;
  }

  // Takes the first event from `bytes`. Returns false if they do not hold a whole one.
  bool unpack(std::span<const std::byte>& bytes, Event& event) {
    bool is_whole = true;
    const auto take = [&](std::size_t length) {
      std::uint64_t value = 0;
      is_whole = is_whole && length <= std::min(sizeof value, bytes.size());
      if (!is_whole) return value;
      for (std::size_t i = 0; i < length; ++i)
        value |= static_cast<std::uint64_t>(bytes[i]) << 8 * i;
      bytes = bytes.subspan(length);
      return value;
    };
    const std::uint64_t head = take(1);
    const std::size_t width = narrowest << head / wider;
    EventWords& words = expected_[head % sorts];
    words[1] = last_end_ += take(width);
    words[0] = last_end_ - take(width);
    std::uint64_t lengths = (head & has_changes) != 0 ? take(lengths_bytes) : 0;
    for (std::size_t i = times; lengths != 0; ++i, lengths >>= length_bits)
      words[i] ^= take(lengths % (1 << length_bits));
    event = std::bit_cast<Event>(words);
    ++words[sequence_word];
    return is_whole;
  }

 private:
  // The first byte is the sum of the sort, perhaps `has_changes`, and a multiple of `wider`.
  static constexpr std::size_t sorts = 16;
  static constexpr std::size_t has_changes = sorts;
  static constexpr std::size_t wider = 2 * has_changes;

  static constexpr std::size_t narrowest = 2;
  static constexpr std::size_t length_bits = 4;
  static constexpr std::size_t times = 2;  // the words before those that can be expected
  static constexpr std::size_t sequence_word = offsetof(Event, sequence) / 8;

  static std::size_t sort_of(const EventWords& words) {
    const std::uint64_t place = words[offsetof(Event, place) / 8];
    const std::uint64_t kind = words[offsetof(Event, kind) / 8] >> offsetof(Event, kind) % 8 * 8;
    return (5 * place + kind) % sorts;
  }

  static void put(std::byte* out, std::uint64_t value) {
    __builtin_memcpy(out, &value, sizeof value);
  }

  static std::byte* pack_changes(const EventWords& words, EventWords& expected, std::byte* out) {
    std::byte* end = out + lengths_bytes;
    std::uint32_t lengths = 0;
#pragma GCC unroll 6
    for (std::size_t i = times; i < words.size(); ++i) {
      if (words[i] == expected[i]) continue;
      const std::uint64_t change = words[i] ^ std::exchange(expected[i], words[i]);
      put(end, change);
      // Some processors count trailing zeros several times faster than leading ones.
      const auto length =
          8 - static_cast<std::uint32_t>(__builtin_ctzl(__builtin_bswap64(change))) / 8;
      lengths += length << length_bits * (i - times);
      end += length;
    }
    __builtin_memcpy(out, &lengths, lengths_bytes);
    return end;
  }

  std::array<EventWords, sorts> expected_{};
  std::uint64_t last_end_ = 0;
};

// Visits the events of each call in a log, and the level of that call, which the log leaves out.
void for_each_call(std::span<const std::byte> log, auto visit) {
  EventPacker unpacker;
  std::vector<Event> call;
  for (Event event; unpacker.unpack(log, event);) {
    call.push_back(event);
    if (event.has(Event::continues)) continue;
    std::uint8_t level = 0;
    for (const Event& operation : call) level = std::max(level, level_of(operation));
    visit(std::span<const Event>(call), level);
    call.clear();
  }
}

}  // namespace eaves::capture
