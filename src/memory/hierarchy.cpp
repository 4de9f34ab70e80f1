#include "memory/hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace eaves::memory {

Hierarchy::Hierarchy(const Geometry& geometry)
    : index_(geometry[0].sets(), geometry[0].ways),
      ways_(index_.size()),
      hints_are_by_set_(hint_count % geometry[0].sets() == 0),
      levels_(geometry.size()) {
  hints_.fill(ways_.data());
  for (std::size_t level = 1; level < levels_; ++level)
    outer_[level - 1] = make_level(geometry, level);
}

// Only the last level can be sampled: any other has to pass all its misses on.
std::shared_ptr<Cache> Hierarchy::make_level(const Geometry& geometry, std::size_t level) {
  constexpr std::uint64_t fewest_sampled_sets = 4096;
  return level + 1 == geometry.size()
             ? std::make_shared<Cache>(geometry[level], fewest_sampled_sets)
             : std::make_shared<Cache>(geometry[level]);
}

void Hierarchy::forget_use() {
  for (Way& way : ways_) way.fetcher = nullptr;
}

void Hierarchy::stream(Address address, std::uint64_t bytes, Account account) {
  account.footprint.add(address / line_bytes);
  for (std::size_t level = 0; level < levels(); ++level) {
    book(level, static_cast<std::int64_t>(bytes), account.traffic);
  }
}

void Hierarchy::sweep(std::uint64_t bytes, Traffic& traffic) {
  ++traffic.misses;
  for (std::size_t index = 0; index < levels(); ++index) {
    if (index != 0 && 2 * bytes < level(index).bytes()) break;
    book(index, static_cast<std::int64_t>(bytes), traffic);
  }
}

bool Hierarchy::admit(const LastLevelUse& use) {
  if (ignored_uses_ != 0) {
    --ignored_uses_;
    return false;
  }
  if (last_level_log_ != nullptr && last_level_log_->size() < last_level_log_->capacity())
    last_level_log_->push_back(use);
  return true;
}

// A write-back brings a whole line, so nothing is fetched for it.
template <std::size_t index>
bool Hierarchy::pass(Line line, bool writes, Traffic& traffic) {
  if constexpr (index < most_levels) {
    if (index == levels() || !level(index).models(line)) return false;
    if (index + 1 == levels() && !admit({line, &traffic, writes})) return false;
    Cache& cache = level(index);
    const Cache::Outcome outcome = cache.use(line, writes);
    if (outcome.hit) return true;
    const bool writes_back = outcome.written_back != no_line;
    const std::int64_t lines = (writes_back ? 1 : 0) + (writes ? 0 : 1);
    book(index, lines * cache.weight() * static_cast<std::int64_t>(line_bytes), traffic);
    if (writes_back) pass<index + 1>(outcome.written_back, true, traffic);
    if (!writes && index < settled_) traffic.fills[index - 1] += cache.weight();
    if (!writes) pass<index + 1>(line, false, traffic);
  }
  return false;
}

[[gnu::flatten]] void Hierarchy::replay(const LastLevelUse& use) {
  static_assert(most_levels == 3);
  levels() == 2 ? pass<1>(use.line, use.writes, *use.traffic)
                : pass<2>(use.line, use.writes, *use.traffic);
}

void Hierarchy::fetch(Way& way, Line line, Account account) {
  Traffic& traffic = account.traffic;
  if (way.fetcher != nullptr) {
    ++way.fetcher->lines_fetched;
    way.fetcher->bytes_used += std::popcount(way.used);
  }
  book(0, static_cast<std::int64_t>(way.is_dirty ? 2 * line_bytes : line_bytes), traffic);
  if (way.is_dirty) pass<1>(way.line, true, traffic);
  const bool is_outer = !pass<1>(line, false, traffic);
  if (log_ != nullptr && account.origin != nullptr && log_->size() < log_->capacity())
    log_->push_back({account.origin, line, is_outer});
  way = {.line = line, .fetcher = &traffic};
}

// The way that holds `line`, or else the one that has to make room for it. Its hint has led to the
// line `hinted` instead.
Hierarchy::Way& Hierarchy::way_for(Line line, Line hinted) {
  Way* const set = &ways_[index_(line)];
  // Otherwise the line that last had this hint was evicted, and so were all lines used before it.
  if (!hints_are_by_set_ || (line ^ hinted) % hint_count == 0) {
    for (Way* way = set; way != set + index_.ways(); ++way) {
      if (way->line == line) return *way;
    }
  }
  // With its place in the lowest bits, the oldest is found without a branch.
  const auto find_oldest = [&](std::uint32_t ways) {
    std::uint64_t oldest = set[0].used_at;
#pragma GCC unroll 16
    for (std::uint32_t place = 1; place < ways; ++place)
      oldest = std::min(oldest, set[place].used_at + place);
    return oldest % most_ways;
  };
  return set[with_usual_ways(index_.ways(), find_oldest)];
}

bool Hierarchy::touch(Line line, std::uint64_t bytes, bool writes, Account account) {
  Way*& way = hints_[line % hint_count];
  if (way->line != line) way = &way_for(line, way->line);
  const bool hit = way->line == line;
  if (!hit) fetch(*way, line, account);
  if (std::exchange(way->noted_in, &account.footprint) != &account.footprint) {
    account.footprint.add(line);
  }
  use(*way, bytes, writes);
  return hit;
}

[[gnu::flatten]] void Hierarchy::access(Address address, std::uint64_t bytes, bool writes,
                                        Account account) {
  const std::uint64_t first = address % line_bytes;
  if (first + bytes <= line_bytes) [[likely]] {
    if (!touch(address / line_bytes, mask_of(bytes) << first, writes, account))
      ++account.traffic.misses;
    return;
  }
  bool hit = true;
  while (bytes != 0) {
    const std::uint64_t offset = address % line_bytes;
    const std::uint64_t part = std::min(bytes, line_bytes - offset);
    hit &= touch(address / line_bytes, mask_of(part) << offset, writes, account);
    address += part;
    bytes -= part;
  }
  if (!hit) ++account.traffic.misses;
}

void Hierarchy::access_masked(Address address, std::uint64_t mask, bool writes, Account account) {
  const Line line = address / line_bytes;
  const std::uint64_t offset = address % line_bytes;
  const std::uint64_t in_first = mask << offset;
  const std::uint64_t in_second = offset == 0 ? 0 : mask >> (line_bytes - offset);
  bool hit = true;
  if (in_first != 0) hit &= touch(line, in_first, writes, account);
  if (in_second != 0) hit &= touch(line + 1, in_second, writes, account);
  if (!hit) ++account.traffic.misses;
}

}  // namespace eaves::memory
