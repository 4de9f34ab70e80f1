#include "engine/clients/memory_tracing/repeats/period_finder.hpp"

#include <algorithm>
#include <utility>

namespace eaves::engine {

PeriodFinder::Digest PeriodFinder::Digest::of(const std::uint64_t* record) {
  Digest digest{.words = traced_block_of(record).words};
  for (const std::uint64_t each : TraceWords(record, digest.words))
    digest.hash = (digest.hash ^ digest.hash >> 32 ^ each) * 0x9e3779b97f4a7c15;
  digest.hash ^= digest.hash >> 32;
  return digest;
}

std::uint64_t PeriodFinder::see(const std::uint64_t* record) {
  const TracedBlock& traced_block = traced_block_of(record);
  std::uint64_t period = 0;
  if (traced_block.event == TraceEvent::entry) {
    period = end_segment(levels_.front());
  } else if (traced_block.at_header && traced_block.loop->depth < deepest_nest) {
    Level& level = levels_[traced_block.loop->depth];
    if (level.loop == traced_block.loop)
      period = end_segment(level);
    else
      level = {.loop = traced_block.loop, .begin = so_far_};
  }
  so_far_.add(Digest::of(record));
  return period;
}

std::uint64_t PeriodFinder::end_segment(Level& level) const {
  // A shorter streak seldom goes on for long enough to repay the attempt to skip it.
  constexpr std::uint64_t shortest_streak = 4096;
  const Digest segment{so_far_.words - level.begin.words, so_far_.hash - level.begin.hash};
  level.begin = so_far_;
  std::size_t best = 0;
  for (std::size_t i = 0; i < most_segments; ++i) {
    level.streaks[i] = segment == level.latest[i] ? level.streaks[i] + segment.words : 0;
    if (level.streaks[i] > level.streaks[best]) best = i;
  }
  std::shift_right(level.latest.begin(), level.latest.end(), 1);
  level.latest.front() = segment;

  // One streak is suggested again only when it has doubled, which bounds the failed attempts.
  const std::uint64_t streak = level.streaks[best];
  if (streak < level.suggested_streak) level.suggested_streak = 0;
  if (streak < std::max(shortest_streak, 2 * level.suggested_streak)) return 0;
  std::uint64_t period = 0;
  for (std::size_t i = 0; i <= best; ++i) period += level.latest[i].words;
  if (streak < period) return 0;
  level.suggested_streak = streak;
  return period;
}

}  // namespace eaves::engine
