#include "engine/clients/memory_tracing/stalls/miss_classifier.hpp"

#include <cstdlib>
#include <utility>

#include "base/index.hpp"

namespace eaves::engine {
namespace {

// Recent cores have 2,048 to 4,096 entries in their second-level TLB.
constexpr std::uint32_t tlb_entries = 3072;
constexpr std::uint32_t tlb_ways = 12;
constexpr unsigned lines_per_page_bits = 6;
constexpr unsigned lines_per_huge_page_bits = 15;

// Prefetchers follow neighbouring lines in a page, and an instruction's constant steps up to 2 KiB.
constexpr std::int64_t neighbouring_lines = 2;
constexpr std::int64_t longest_prefetched_step = 32;

// A step of a terabyte leads to another part of the address space, and says nothing of an array.
constexpr std::int64_t lines_between_regions = std::int64_t{1} << 34;

constexpr std::int64_t lines_per_sampled_line = 16;
// A step of a multiple of this many lines uses only an eighth of a cache's sets, or fewer.
constexpr std::int64_t conflicting_step = 8;

}  // namespace

MissClassifier::MissClassifier(const memory::Geometry& geometry)
    : capacities_{geometry.front().bytes / memory::line_bytes,
                  geometry[geometry.size() > 1 ? 1 : 0].bytes / memory::line_bytes},
      last_level_lines_(static_cast<std::int64_t>(geometry.back().bytes / memory::line_bytes)),
      tlb_({tlb_entries * memory::line_bytes, tlb_ways}) {}

// A line that is missed again before the cache could have been filled was lost to a conflict. Lines
// that hit meanwhile take room too, so that has to be very soon, or the step has to explain it.
std::optional<bool> MissClassifier::is_conflict(const memory::Miss& miss, std::int64_t step) {
  const std::uint64_t hash = hash_of(miss.line);
  if (hash % lines_per_sampled_line != 0) return {};
  const Fetch before = std::exchange(fetches_[hash / lines_per_sampled_line % fetches_.size()],
                                     {miss.line, misses_});
  const std::uint64_t capacity = capacities_[miss.is_outer ? 1 : 0];
  const std::uint64_t age = misses_ - before.misses;
  const bool is_explained = step != 0 && step % conflicting_step == 0;
  return before.line == miss.line && age < (is_explained ? capacity : capacity / 16);
}

MissClassifier::Verdict MissClassifier::classify(const memory::Miss& miss,
                                                 capture::PointStalls& stalls,
                                                 bool has_huge_pages) {
  ++misses_;
  const auto step =
      static_cast<std::int64_t>(miss.line - std::exchange(stalls.last_line, miss.line));
  // A stride that is no multiple of a line gives steps that differ by one.
  const bool is_steady = std::abs(step - std::exchange(stalls.last_step, step)) <= 1;
  Stream& stream = streams_[hash_of(miss.line >> lines_per_page_bits) % streams_.size()];
  const auto gap = static_cast<std::int64_t>(miss.line - std::exchange(stream.line, miss.line));
  const std::optional<bool> conflict = is_conflict(miss, is_steady ? step : 0);
  if (conflict) stalls.conflicting_step = *conflict && step % conflicting_step == 0 ? step : 0;

  const std::uint64_t page =
      miss.line >> (has_huge_pages ? lines_per_huge_page_bits : lines_per_page_bits);
  const bool is_in_run = gap != 0 && std::abs(gap) <= neighbouring_lines;
  // Only a miss that evicts counts, since the model sees too few accesses to know all pages. It
  // tells of an eviction if the entry was written.
  const bool misses_tlb =
      !is_in_run && tlb_.use(page ^ page >> 8, true).written_back != memory::no_line;
  // Lines that are prefetched into a few sets evict each other before they are used.
  const bool is_stream =
      is_steady && std::abs(step) <= longest_prefetched_step && step != stalls.conflicting_step;
  const bool is_prefetched = is_in_run || (step != 0 && (std::abs(step) == 1 || is_stream));
  const std::size_t level = miss.is_outer ? 1 : 0;
  ++stalls.misses[level];
  if (!is_in_run) stream.begun = 0;
  if (is_prefetched && is_steady && std::abs(step) > 1 && std::abs(gap) > 1) ++stalls.strided;
  if (!is_prefetched) {
    ++stalls.unprefetched[level];
    stalls.tlb_misses += misses_tlb ? 1 : 0;
    if (std::abs(step) > last_level_lines_ && std::abs(step) < lines_between_regions)
      ++stalls.long_steps;
    if (conflict.value_or(false)) stalls.conflicts += lines_per_sampled_line;
  }
  return {is_prefetched, stream.begun};
}

}  // namespace eaves::engine
