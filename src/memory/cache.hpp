// A level beyond the first: set-associative, with true LRU replacement. It holds line numbers, and
// no data. A large one is modelled by a sample, one line of every 16 in a 16th of its sets, which
// keeps the model itself inside the real caches.
//
// Threads may use one Cache at once. They race, which costs nothing but precision.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "memory/geometry.hpp"

namespace eaves::memory {

using Line = std::uint64_t;  // an address over line_bytes
inline constexpr Line no_line = ~Line{0};

// Where the ways of a line's set begin, among those of all sets.
class SetIndex {
 public:
  SetIndex(std::uint64_t sets, std::uint32_t ways)
      : sets_(sets), ways_(ways), by_mask_(std::has_single_bit(sets)) {}

  [[nodiscard]] std::uint64_t operator()(Line line) const {
    return (by_mask_ ? line & (sets_ - 1) : line % sets_) * ways_;
  }
  [[nodiscard]] std::uint32_t ways() const { return ways_; }
  [[nodiscard]] std::uint64_t size() const { return sets_ * ways_; }

 private:
  std::uint64_t sets_;
  std::uint32_t ways_;
  bool by_mask_;
};

// Calls `work` with the number of ways: as a constant if it is a usual one, so that loops unroll.
[[gnu::flatten]] auto with_usual_ways(std::uint32_t ways, auto work) {
  if (ways == 8) return work(8);
  if (ways == 12) return work(12);
  if (ways == 16) return work(16);
  return work(ways);
}

class Cache {
 public:
  struct Outcome {
    bool hit;
    Line written_back;  // or no_line
  };

  // The level is modelled by a sample if it has at least `sampled_from_sets` sets.
  explicit Cache(const Level& level, std::uint64_t sampled_from_sets = ~std::uint64_t{0})
      : shift_(level.sets() >= sampled_from_sets ? sample_bits : 0),
        index_(level.sets() >> shift_, level.ways),
        ways_(index_.size()) {}

  // How many real lines each modelled line stands for.
  [[nodiscard]] std::int64_t weight() const { return std::int64_t{1} << shift_; }
  // The choice depends on all bits, so that no stride falls wholly in or out of the sample.
  static bool is_in_sample(Line line) {
    return (line ^ scatter(line >> sample_bits)) % (1U << sample_bits) == 0;
  }
  [[nodiscard]] bool models(Line line) const { return shift_ == 0 || is_in_sample(line); }

  // Accesses a line that is in the sample. `writes` is for a whole line that the level above writes
  // back.
  Outcome use(Line line, bool writes) {
    const std::uint64_t tag = ((line >> shift_) + 1) & tag_bits;
    std::uint64_t* const set = &ways_[index_(line >> shift_)];
    const std::uint64_t moved = with_usual_ways(
        index_.ways(), [&](std::uint32_t ways) { return make_room(set, ways, tag); });
    const bool hit = (moved & tag_bits) == tag;
    set[0] = tag | burst_ | (writes ? dirty : 0) | (hit ? moved & dirty : 0);
    // A needless store would take this object's line from the other threads.
    if (!hit || (moved & burst_bits) != burst_) ++novelties_;
    return {hit, !hit && (moved & dirty) != 0 ? (moved & tag_bits) - 1 : no_line};
  }

  // Marks the contents as guesses, since they are left over from the last burst.
  void begin_burst() {
    burst_ += dirty << 1;
    novelties_ = 0;
  }
  // How many lines have come in, or been confirmed, during this burst.
  [[nodiscard]] std::uint64_t novelties() const { return novelties_; }
  [[nodiscard]] std::uint64_t capacity() const { return ways_.size(); }
  // Whether this burst has replaced all that it found.
  [[nodiscard]] bool is_refilled() const { return novelties_ > capacity() + capacity() / 8; }
  [[nodiscard]] std::uint64_t bytes() const { return (capacity() << shift_) * line_bytes; }

 private:
  static constexpr unsigned sample_bits = 4;

  // A way holds, from the top: the burst that last used it, whether it is dirty, and its line plus
  // one, or 0 for none.
  static constexpr std::uint64_t dirty = std::uint64_t{1} << 52;
  static constexpr std::uint64_t tag_bits = dirty - 1;
  static constexpr std::uint64_t burst_bits = ~(dirty | tag_bits);

  // Moves each way down one place, as far as the one that holds the line or else the last, and
  // returns that way.
  static std::uint64_t make_room(std::uint64_t* set, std::uint32_t ways, std::uint64_t tag) {
    std::uint64_t moved = set[0];
#pragma GCC unroll 16
    for (std::uint32_t place = 1; place < ways; ++place) {
      // The lower half is compared first, which takes one instruction.
      if (static_cast<std::uint32_t>(moved) == static_cast<std::uint32_t>(tag) &&
          (moved & tag_bits) == tag)
        break;
      moved = std::exchange(set[place], moved);
    }
    return moved;
  }
  static std::uint64_t scatter(Line group) {
    return group * 0x9e3779b97f4a7c15 >> (64 - sample_bits);
  }

  unsigned shift_;
  SetIndex index_;
  std::vector<std::uint64_t> ways_;  // in each set, the latest first
  std::uint64_t burst_ = 0;
  std::uint64_t novelties_ = 0;
};

}  // namespace eaves::memory
