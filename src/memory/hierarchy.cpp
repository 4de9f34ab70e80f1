#include "memory/hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace eaves::memory {

Hierarchy::Hierarchy(const Geometry& geometry)
    : index_(geometry[0].sets(), geometry[0].ways), ways_(index_.size()) {
  hints_.fill(ways_.data());
  for (std::size_t level = 1; level < geometry.size(); ++level) {
    outer_.push_back(make_level(geometry, level));
  }
}

// Only the last level can be sampled: any other has to pass all its misses on.
std::shared_ptr<Cache> Hierarchy::make_level(const Geometry& geometry, std::size_t level) {
  return std::make_shared<Cache>(geometry[level], level + 1 == geometry.size());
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

// A write-back brings a whole line, so nothing is fetched for it.
template <std::size_t index>
void Hierarchy::pass(Line line, bool writes, Traffic& traffic) {
  if constexpr (index < most_levels) {
    if (index == levels() || !level(index).models(line)) return;
    Cache& cache = level(index);
    const Cache::Outcome outcome = cache.use(line, writes);
    if (outcome.hit) return;
    const bool writes_back = outcome.written_back != no_line;
    const std::int64_t lines = (writes_back ? 1 : 0) + (writes ? 0 : 1);
    book(index, lines * cache.weight() * static_cast<std::int64_t>(line_bytes), traffic);
    if (writes_back) pass<index + 1>(outcome.written_back, true, traffic);
    if (!writes) pass<index + 1>(line, false, traffic);
  }
}

void Hierarchy::fetch(Way& way, Line line, Traffic& traffic) {
  if (way.fetcher != nullptr) {
    ++way.fetcher->lines_fetched;
    way.fetcher->bytes_used += std::popcount(way.used);
  }
  book(0, static_cast<std::int64_t>(way.is_dirty ? 2 * line_bytes : line_bytes), traffic);
  if (way.is_dirty) pass<1>(way.line, true, traffic);
  pass<1>(line, false, traffic);
  way = {.line = line, .fetcher = &traffic};
}

// The way that holds `line`, or else the one that has to make room for it.
Hierarchy::Way& Hierarchy::way_for(Line line) {
  Way* const set = &ways_[index_(line)];
  // With its place in the lowest bits, the oldest is found without a branch.
  std::uint64_t oldest = ~std::uint64_t{0};
  for (std::uint64_t place = 0, ways = index_.ways(); place < ways; ++place) {
    if (set[place].line == line) return set[place];
    oldest = std::min(oldest, set[place].used_at * most_ways + place);
  }
  return set[oldest % most_ways];
}

bool Hierarchy::touch(Line line, std::uint64_t bytes, bool writes, Account account) {
  Way*& way = hints_[line % hint_count];
  if (way->line != line) way = &way_for(line);
  const bool hit = way->line == line;
  if (!hit) fetch(*way, line, account.traffic);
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

}  // namespace eaves::memory
