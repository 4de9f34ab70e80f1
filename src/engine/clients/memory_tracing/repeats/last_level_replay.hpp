// Keeps the last level of the cache model in use while periods of the trace are skipped.
//
// Threads share that level, so what a period causes there depends on the others and never quite
// repeats. What the period asks of it does repeat. So those uses are logged, and are made again at
// the same positions of each skipped period.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/core/lock.hpp"
#include "memory/hierarchy.hpp"

namespace eaves::engine {

class LastLevelReplay {
 public:
  // `lock` is the engine's, which allocating needs.
  LastLevelReplay(memory::Hierarchy& caches, Lock& lock) : caches_(caches), lock_(lock) {}

  // Empties the log, since a period begins.
  void clear();
  // These two bracket the analysis of a part of the period, which ends at `position`. The second
  // returns false if the log had too little room.
  void begin_part();
  [[nodiscard]] bool end_part(std::size_t position);

  // Replays to the end of the current period and of further ones, `periods` in all, and then up to
  // `position` in the next.
  void advance(std::uint64_t periods, std::size_t position);
  // The current period is about to be analysed after all, and must not repeat what was replayed.
  void rewind();

 private:
  struct Part {
    std::size_t end;   // its position in the period
    std::size_t uses;  // of the whole period up to there
  };

  void advance_to(std::size_t position);

  memory::Hierarchy& caches_;
  Lock& lock_;
  std::vector<memory::LastLevelUse> uses_;
  std::vector<Part> parts_;  // those that added to `uses_`
  std::size_t replayed_parts_ = 0;
  std::size_t replayed_uses_ = 0;
};

}  // namespace eaves::engine
