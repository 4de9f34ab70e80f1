// The caches that one thread's accesses pass through: write-allocate, write-back, and neither
// inclusive nor exclusive. There is no prefetcher, and no coherence between threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/id.hpp"
#include "memory/cache.hpp"
#include "memory/footprint.hpp"

namespace eaves::memory {

// What the accesses of one instruction caused.
struct Traffic {
  struct Bytes {
    std::int64_t warming = 0;  // while the level still held guesses
    std::int64_t settled = 0;
  };

  std::int64_t misses = 0;  // accesses that missed the first level, in one line or two
  // Fills and write-backs between each level and what lies beyond it.
  std::array<Bytes, most_levels> beyond{};
  // The fills alone, in lines, for each level beyond the first once it had settled.
  std::array<std::int64_t, most_levels - 1> fills{};
  // The lines that the instruction brought into the first level and that have since been evicted,
  // and how many of their bytes were used meanwhile.
  std::int64_t lines_fetched = 0;
  std::int64_t bytes_used = 0;
};

// The totals that an access is added to.
struct Account {
  Traffic& traffic;
  Footprint& footprint;
  const void* origin = nullptr;  // identifies the access in the log of misses; null to omit it
};

// A line that the first level had to fetch.
struct Miss {
  const void* origin;
  Line line;
  bool is_outer;  // the second level did not have it either
};

// A fill or a write-back that reached the last level.
struct LastLevelUse {
  Line line;
  Traffic* traffic;
  bool writes;
};

class Hierarchy {
 public:
  explicit Hierarchy(const Geometry& geometry);

  // Replaces the last level, which must not be the only one, by a cache that other threads share.
  void share(std::shared_ptr<Cache> last) { outer_[levels_ - 2] = std::move(last); }
  static std::shared_ptr<Cache> make_level(const Geometry& geometry, std::size_t level);

  [[nodiscard]] std::size_t levels() const { return levels_; }
  // `index` is at least 1, because the first level is not a Cache.
  Cache& level(std::size_t index) { return *outer_[index - 1]; }

  // How many levels, from the first, hold what they would if every access had been seen.
  void set_settled(std::size_t levels) { settled_ = levels; }
  [[nodiscard]] std::size_t settled() const { return settled_; }
  // Call this after untraced accesses, which leave it unknown how much of each cached line was
  // used.
  void forget_use();

  // Misses are appended to `log` from now on, unless it is null, up to its capacity.
  void log_misses(std::vector<Miss>* log) { log_ = log; }
  // The same for the uses of the last level, if that is not the only one.
  void log_last_level(std::vector<LastLevelUse>* log) { last_level_log_ = log; }
  void replay(const LastLevelUse& use);
  // The next so many uses have been replayed already.
  void ignore_last_level_uses(std::size_t count) { ignored_uses_ = count; }

  static constexpr std::uint64_t mask_of(std::uint64_t bytes) {
    return bytes < line_bytes ? (std::uint64_t{1} << bytes) - 1 : ~std::uint64_t{0};
  }

  // `bytes` may be any number but 0.
  void access(Address address, std::uint64_t bytes, bool writes, Account account);

  // An access to only some of the 64 bytes from `address` on: those whose bits are set in `mask`.
  void access_masked(Address address, std::uint64_t mask, bool writes, Account account);

  // Does the same as access() for most accesses, which hit a recently used line. For the others it
  // does nothing and returns false. `mask` is mask_of(bytes).
  bool try_hit(Address address, std::uint64_t bytes, std::uint64_t mask, bool writes,
               const Footprint& footprint) {
    const Line line = address / line_bytes;
    const std::uint64_t offset = address % line_bytes;
    Way& way = *hints_[line % hint_count];
    if (offset + bytes > line_bytes || way.line != line || way.noted_in != &footprint) return false;
    use(way, mask << offset, writes);
    return true;
  }
  // A non-temporal store, which goes past every level.
  void stream(Address address, std::uint64_t bytes, Account account);
  // Estimates an access that is too long to model line by line. It passes the levels that it would
  // fill by half, and leaves their contents as they are.
  void sweep(std::uint64_t bytes, Traffic& traffic);

 private:
  struct Way {
    Line line = no_line;
    std::uint64_t used_at = 0;  // a multiple of most_ways
    std::uint64_t used = 0;     // a bit for each byte
    const Footprint* noted_in = nullptr;
    Traffic* fetcher = nullptr;
    bool is_dirty = false;
  };
  static constexpr std::size_t hint_count = 2048;

  void use(Way& way, std::uint64_t bytes, bool writes) {
    way.used_at = now_ += most_ways;
    way.used |= bytes;
    way.is_dirty |= writes;
  }
  // Returns whether it hit.
  bool touch(Line line, std::uint64_t bytes, bool writes, Account account);
  Way& way_for(Line line, Line hinted);
  void fetch(Way& way, Line line, Account account);
  // Returns whether the level is known to have had the line.
  template <std::size_t index>
  bool pass(Line line, bool writes, Traffic& traffic);
  // Returns false if the use is to be ignored.
  bool admit(const LastLevelUse& use);
  void book(std::size_t level, std::int64_t bytes, Traffic& traffic) const {
    Traffic::Bytes& sums = traffic.beyond[level];
    (level < settled_ ? sums.settled : sums.warming) += bytes;
  }

  SetIndex index_;
  std::vector<Way> ways_;  // of the first level
  bool hints_are_by_set_;  // lines that share a hint share a set
  std::uint64_t now_ = 0;
  std::size_t settled_ = most_levels;
  std::size_t levels_;
  std::vector<Miss>* log_ = nullptr;
  std::vector<LastLevelUse>* last_level_log_ = nullptr;
  std::size_t ignored_uses_ = 0;
  std::array<std::shared_ptr<Cache>, most_levels - 1> outer_;
  // Where a line was last found, which saves nearly every search of the first level.
  std::array<Way*, hint_count> hints_{};
};

}  // namespace eaves::memory
