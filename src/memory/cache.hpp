// One set-associative cache with true LRU replacement. It holds line numbers, and no data.
//
// Threads may use one Cache at once. They race, which costs nothing but precision: whatever they
// overwrite, a way keeps its place in its set.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "memory/geometry.hpp"

namespace eaves::memory {

using Line = std::uint64_t;  // an address over line_bytes
inline constexpr Line no_line = ~Line{0};

struct Way {
  static constexpr std::uint64_t dirty = 1;
  static constexpr std::uint64_t tick = std::uint64_t{2} * most_ways;

  Line line = no_line;
  // From the top: when it was last used, its place in its set, and whether it is dirty. So the
  // lowest stamp of a set says which way goes next.
  std::uint64_t stamp = 0;

  [[nodiscard]] bool is_dirty() const { return (stamp & dirty) != 0; }
  void use(std::uint64_t now, bool writes) { stamp = now | stamp % tick | (writes ? dirty : 0); }
  void fill(Line other) {
    line = other;
    stamp &= ~dirty;
  }
};

// `W` is a Way, or derives from it.
template <typename W>
class Sets {
 public:
  Sets(std::uint64_t sets, std::uint32_t ways)
      : all_(sets * ways), sets_(sets), ways_(ways), by_mask_(std::has_single_bit(sets)) {
    for (std::size_t i = 0; i < all_.size(); ++i) all_[i].stamp = i % ways * 2;
  }

  // The way that holds `line`, or else the one that has to make room for it.
  W& find(Line line) {
    W* set = &all_[(by_mask_ ? line & (sets_ - 1) : line % sets_) * ways_];
    std::uint64_t oldest = ~std::uint64_t{0};
    for (W *way = set, *end = set + ways_; way != end; ++way) {
      if (way->line == line) return *way;
      oldest = std::min(oldest, way->stamp);
    }
    return set[oldest % Way::tick / 2];
  }

  std::vector<W>& all() { return all_; }

 private:
  std::vector<W> all_;
  std::uint64_t sets_;
  std::uint32_t ways_;
  bool by_mask_;
};

// A level beyond the first. A large one is modelled by a sample: one line of every 16, in a 16th of
// its sets. That keeps the model itself inside the real caches.
class Cache {
 public:
  struct Outcome {
    bool hit;
    Line written_back;  // or no_line
  };

  explicit Cache(const Level& level, bool may_sample)
      : shift_(may_sample && level.sets() >= fewest_sampled_sets ? sample_bits : 0),
        sets_(level.sets() >> shift_, level.ways) {}

  // For how many lines each modelled one stands.
  [[nodiscard]] std::int64_t weight() const { return std::int64_t{1} << shift_; }
  // The choice depends on all bits, so that no stride falls wholly in or out of the sample.
  [[nodiscard]] bool models(Line line) const {
    return shift_ == 0 || ((line ^ scatter(line >> sample_bits)) & (weight() - 1)) == 0;
  }

  // Of a line that it models. `writes` is for a whole line that the level above writes back.
  Outcome use(Line line, bool writes) {
    Way& way = sets_.find(line >> shift_);
    const bool hit = way.line == line >> shift_;
    const Outcome outcome{hit, !hit && way.is_dirty() ? way.line : no_line};
    if (!hit || way.stamp < burst_start_) ++novelties_;
    if (!hit) way.fill(line >> shift_);
    way.use(now_ += Way::tick, writes);
    return outcome;
  }

  // What it holds is left from the last burst, and is no more than a guess.
  void begin_burst() {
    burst_start_ = now_ + Way::tick;
    novelties_ = 0;
  }
  // How many lines have come in, or been confirmed, during this burst.
  [[nodiscard]] std::uint64_t novelties() const { return novelties_; }
  [[nodiscard]] std::uint64_t capacity() { return sets_.all().size(); }

 private:
  static constexpr unsigned sample_bits = 4;
  static constexpr std::uint64_t fewest_sampled_sets = 4096;

  static std::uint64_t scatter(Line group) {
    return group * 0x9e3779b97f4a7c15 >> (64 - sample_bits);
  }

  unsigned shift_;
  Sets<Way> sets_;
  std::uint64_t now_ = 0;
  std::uint64_t burst_start_ = 0;
  std::uint64_t novelties_ = 0;
};

}  // namespace eaves::memory
