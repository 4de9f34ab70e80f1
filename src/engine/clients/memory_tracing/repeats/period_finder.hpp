// Notices that a trace has begun to repeat itself, as when each time step of a program makes the
// same accesses as the one before.
//
// The trace is cut at each pass through a loop's header, separately for each depth of a nest, and
// at each entry of the traced function. The finder compares the hashes of those segments. So it
// only suggests a period, which RepeatSkipper then checks word by word.
#pragma once

#include <array>
#include <cstdint>

#include "engine/clients/memory_tracing/trace_records.hpp"

namespace eaves::engine {

class PeriodFinder {
 public:
  // A stretch of the trace. Those of neighbouring stretches add up.
  struct Digest {
    std::uint64_t words = 0;
    std::uint64_t hash = 0;

    static Digest of(const std::uint64_t* record);
    void add(const Digest& other, std::uint64_t times = 1) {
      words += times * other.words;
      hash += times * other.hash;
    }
    bool operator==(const Digest&) const = default;
  };

  // Takes the next record. Returns the words of a period that may begin with it, or 0.
  std::uint64_t see(const std::uint64_t* record);
  // Takes whole periods in place of their records.
  void skip(const Digest& period, std::uint64_t times) { so_far_.add(period, times); }

 private:
  // A period has up to this many segments, which covers programs that swap a few arrays.
  static constexpr std::size_t most_segments = 4;
  static constexpr std::size_t deepest_nest = 32;

  struct Level {
    const TracedLoop* loop = nullptr;
    Digest begin;                                // of the current segment
    std::array<Digest, most_segments> latest{};  // the latest first
    // For how many words each segment has been equal to the one so many before it.
    std::array<std::uint64_t, most_segments> streaks{};
    std::uint64_t suggested_streak = 0;
  };

  std::uint64_t end_segment(Level& level) const;

  Digest so_far_;
  std::array<Level, deepest_nest> levels_{};
};

}  // namespace eaves::engine
