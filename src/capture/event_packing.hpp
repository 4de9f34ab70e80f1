// The form of events in the engine's log. The first touch of a page costs about a nanosecond for
// each of its bytes, so an event holds only what cannot be predicted. A call that repeats an
// earlier one takes four bytes, and not 64:
//
//   1 byte              the event's sort, the width of its times, and which parts follow
//   12 bits, or 2, 4    the time from the last event's end to its own, its duration, and unless
//   or 8 bytes, each    `other` is as predicted, the time from that to its end
//   3 bytes, or none    four bits for the length of each change, unless there are no changes
//   5 x 0 to 8 bytes    the changes: the bits of each further word that were mispredicted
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

  // Returns the end of the packed event. It may change all of `most_bytes`. The sort is any number,
  // and packing is the tighter, the more alike the events of one sort are.
  std::byte* pack(const EventWords& words, std::size_t sort, std::byte* const start) {
    std::size_t head = sort % sorts;
    Prediction& prediction = predictions_[head];
    const std::uint64_t end = words[end_word];
    const std::uint64_t interval = end - std::exchange(last_end_, end);
    const std::uint64_t duration = end - words[begin_word];
    const bool is_new = words[other_word] != prediction.words[other_word];
    const std::uint64_t since_other = is_new ? end - words[other_word] : 0;
    if (is_new) head += has_other;
    prediction.words[other_word] = words[other_word];
    std::byte* out = start + 1;
    if (const std::uint64_t all = interval | duration | since_other; all >> short_bits == 0)
        [[likely]] {
      put(out, interval | duration << short_bits | since_other << 2 * short_bits,
          short_bytes(is_new));
    } else {
      const std::size_t widths = all >> 16 == 0 ? 1 : (all >> 32 == 0 ? 2 : 3);
      head += widths * wider;
      put(out, interval, 1 << widths);
      put(out, duration, 1 << widths);
      if (is_new) put(out, since_other, 1 << widths);
    }
    if (prediction.misses(words)) {
      head += has_changes;
      put_changes(out, words, prediction);
    }
    prediction.advance();
    *start = static_cast<std::byte>(head);
    return out;
  }

  // Takes the first event from `bytes`. Returns false if they do not hold a whole one.
  bool unpack(std::span<const std::byte>& bytes, Event& event) {
    // A damaged event may claim to be longer than any true one.
    std::array<std::byte, 3 * most_bytes> padded;
    const std::byte* start = bytes.data();
    if (bytes.size() < padded.size()) {
      std::fill(std::ranges::copy(bytes, padded.data()).out, padded.end(), std::byte{});
      start = padded.data();
    }
    const std::size_t size = unpack(start, event) - start;
    if (size > bytes.size()) return false;
    bytes = bytes.subspan(size);
    return true;
  }

 private:
  // The first byte is the sum of the sort, of these two flags, and of a multiple of `wider`.
  static constexpr std::size_t sorts = 16;
  static constexpr std::size_t has_other = sorts;
  static constexpr std::size_t has_changes = 2 * has_other;
  static constexpr std::size_t wider = 2 * has_changes;

  static constexpr std::size_t short_bits = 12;
  static constexpr std::size_t length_bits = 4;

  static constexpr std::size_t begin_word = offsetof(Event, begin) / 8;
  static constexpr std::size_t end_word = offsetof(Event, end) / 8;
  static constexpr std::size_t other_word = offsetof(Event, other) / 8;
  static constexpr std::size_t first_further_word = other_word + 1;
  static constexpr std::size_t sequence_word = offsetof(Event, sequence) / 8;
  static constexpr std::size_t request_word = offsetof(Event, request) / 8;

  // The next event of a sort is predicted to be like the last. Its sequence number and its request
  // are predicted to go on in even steps.
  struct Prediction {
    [[nodiscard]] bool misses(const EventWords& actual) const {
      std::uint64_t changes = 0;
#pragma GCC unroll 5
      for (std::size_t i = first_further_word; i < words.size(); ++i)
        changes |= actual[i] ^ words[i];
      return changes != 0;
    }
    void correct(std::size_t word, std::uint64_t change) {
      const std::uint64_t predicted = std::exchange(words[word], words[word] ^ change);
      const auto error = static_cast<std::int32_t>(words[word] - predicted);
      if (word == sequence_word) sequence_step += error;
      if (word == request_word) request_step += error;
    }
    void advance() {
      words[sequence_word] += sequence_step;
      words[request_word] += request_step;
    }

    EventWords words{};
    std::uint64_t sequence_step = 0;
    std::uint64_t request_step = 0;
  };

  static std::size_t short_bytes(bool with_other) { return with_other ? 5 : 3; }

  // These two access a whole word, and then move on by `length`.
  static void put(std::byte*& out, std::uint64_t value, std::size_t length) {
    __builtin_memcpy(std::exchange(out, out + length), &value, sizeof value);
  }
  static std::uint64_t take(const std::byte*& in, std::size_t length) {
    std::uint64_t value = 0;
    __builtin_memcpy(&value, std::exchange(in, in + length), sizeof value);
    return length < sizeof value ? value & ((std::uint64_t{1} << 8 * length) - 1) : value;
  }

  static void put_changes(std::byte*& out, const EventWords& words, Prediction& prediction) {
    std::byte* const start = std::exchange(out, out + lengths_bytes);
    std::uint32_t lengths = 0;
#pragma GCC unroll 5
    for (std::size_t i = first_further_word; i < words.size(); ++i) {
      const std::uint64_t change = words[i] ^ prediction.words[i];
      if (change == 0) continue;
      prediction.correct(i, change);
      // Some processors count trailing zeros several times faster than leading ones.
      const std::uint32_t length = 8 - (__builtin_ctzl(__builtin_bswap64(change)) >> 3);
      put(out, change, length);
      lengths += length << length_bits * (i - first_further_word);
    }
    __builtin_memcpy(start, &lengths, lengths_bytes);
  }

  const std::byte* unpack(const std::byte* in, Event& event) {
    const std::uint64_t head = take(in, 1);
    Prediction& prediction = predictions_[head % sorts];
    const bool is_new = (head & has_other) != 0;
    std::uint64_t shorts = head < wider ? take(in, short_bytes(is_new)) : 0;
    const auto take_time = [&] {
      if (head >= wider) return take(in, 1 << head / wider);
      return std::exchange(shorts, shorts >> short_bits) % (1 << short_bits);
    };
    const std::uint64_t end = last_end_ += take_time();
    EventWords words{end - take_time(), end};
    if (is_new) prediction.words[other_word] = end - take_time();
    words[other_word] = prediction.words[other_word];
    std::uint64_t lengths = (head & has_changes) != 0 ? take(in, lengths_bytes) : 0;
#pragma GCC unroll 5
    for (std::size_t i = first_further_word; i < words.size(); ++i, lengths >>= length_bits) {
      if (const std::size_t length = lengths % (1 << length_bits))
        prediction.correct(i, take(in, length));
      words[i] = prediction.words[i];
    }
    prediction.advance();
    event = std::bit_cast<Event>(words);
    return in;
  }

  std::array<Prediction, sorts> predictions_{};
  std::uint64_t last_end_ = 0;
};

// Visits the events of each call in a log, and the level of that call, which the log leaves out.
void for_each_call(std::span<const std::byte> log, auto visit) {
  EventPacker unpacker;
  std::vector<Event> call(1);
  std::size_t size = 0;
  std::uint8_t level = 0;
  while (unpacker.unpack(log, call[size])) {
    const Event& event = call[size++];
    level = std::max(level, level_of(event));
    if (!event.has(Event::continues))
      visit(std::span<const Event>(call.data(), std::exchange(size, 0)), std::exchange(level, 0));
    else if (size == call.size())
      call.emplace_back();
  }
}

}  // namespace eaves::capture
