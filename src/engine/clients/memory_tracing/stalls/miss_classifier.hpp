// Tells which misses of the first cache level a prefetcher would have hidden. For the others, it
// tells whether they also miss the TLB, and whether a conflict in a set caused them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "capture/memory_trace.hpp"
#include "memory/cache.hpp"

namespace eaves::engine {

class MissClassifier {
 public:
  struct Verdict {
    bool is_prefetched;
    // When the miss that began this run of lines is over. No line of the run arrives earlier. The
    // caller sets this if the miss is not prefetched.
    std::int64_t& run_begun;
  };

  explicit MissClassifier(const memory::Geometry& geometry);

  // Adds the miss to the counts in `stalls`, which belong to the operand that caused it.
  Verdict classify(const memory::Miss& miss, capture::PointStalls& stalls, bool has_huge_pages);

 private:
  // The last miss in one page.
  struct Stream {
    memory::Line line = 0;
    std::int64_t begun = 0;
  };
  // A line of a sample, and the number of misses at the time when it was last fetched.
  struct Fetch {
    memory::Line line = 0;
    std::uint64_t misses = 0;
  };

  // This is known only for a sample of the lines.
  std::optional<bool> is_conflict(const memory::Miss& miss, std::int64_t step);

  std::array<std::uint64_t, 2> capacities_;  // of the first two levels, in lines
  std::int64_t last_level_lines_;
  memory::Cache tlb_;
  std::array<Stream, 64> streams_{};
  std::array<Fetch, 2048> fetches_{};
  std::uint64_t misses_ = 0;
};

}  // namespace eaves::engine
