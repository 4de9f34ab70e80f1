// The form of events in the engine's log. The first touch of a page costs more than logging all the
// events that would fill it, so each of an event's eight words holds only the low bytes in which it
// differs from the last like event. Four bytes before them say how many those are. That makes about
// ten bytes, and not 64.
//
// A series of events takes no more room once some are left out, and neither does any beginning of
// it. So a log can be thinned out in place.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/event.hpp"

namespace eaves::capture {

// Holds the last event of each sort. One object either packs a series, or unpacks it.
class EventPacker {
  // Three bits for the length of each word, and above those the event's sort.
  using Head = std::uint32_t;

 public:
  static constexpr std::size_t most_bytes = sizeof(Head) + sizeof(Event);

  // Returns the length of the packed event. It may change all of `most_bytes`.
  std::size_t pack(const Event& event, std::byte* out) {
    const Head sort = (5 * event.place + static_cast<Head>(event.kind)) % sorts;
    const Words words = words_of(event);
    Head head = sort << sort_shift;
    std::size_t size = sizeof head;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::uint64_t change = words[i] ^ last_[sort][i];
      if (change == 0) continue;
      last_[sort][i] = words[i];
      __builtin_memcpy(out + size, &change, sizeof change);
      const Head code = std::min<Head>((std::bit_width(change) + 7) / 8, whole_word);
      head |= code << code_bits * i;
      size += length_of(code);
    }
    __builtin_memcpy(out, &head, sizeof head);
    return size;
  }

  // Takes the first event from `bytes`. Returns false if they do not hold a whole one.
  bool unpack(std::span<const std::byte>& bytes, Event& event) {
    std::uint64_t head = 0;
    if (!take(bytes, sizeof(Head), head)) return false;
    Words& words = last_[(head >> sort_shift) % sorts];
    for (std::size_t i = 0; i < words.size(); ++i)
      if (!take(bytes, length_of(head >> code_bits * i & whole_word), words[i])) return false;
    event = std::bit_cast<Event>(words);
    return true;
  }

 private:
  using Words = std::array<std::uint64_t, 8>;
  static constexpr Head sorts = 16;
  static constexpr Head code_bits = 3;
  static constexpr Head sort_shift = code_bits * std::tuple_size_v<Words>;
  static constexpr Head whole_word = 7;  // any other code is a number of bytes

  static std::size_t length_of(std::uint64_t code) { return code == whole_word ? 8 : code; }

  // Flips the bits of `word` that are set in the next `length` bytes.
  static bool take(std::span<const std::byte>& bytes, std::size_t length, std::uint64_t& word) {
    if (bytes.size() < length) return false;
    for (std::size_t i = 0; i < length; ++i) word ^= static_cast<std::uint64_t>(bytes[i]) << 8 * i;
    bytes = bytes.subspan(length);
    return true;
  }

  // This equals a bit_cast, whose wide loads of fields that have just been stored would stall.
  static Words words_of(const Event& event) {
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
            pair(event.request, static_cast<int>(event.kind) | event.flags << 8 |
                                    event.level << 16 | event.weight << 24)};
  }

  std::array<Words, sorts> last_{};
};

}  // namespace eaves::capture
