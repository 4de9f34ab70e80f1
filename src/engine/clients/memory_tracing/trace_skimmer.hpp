// Feeds a trace to samples of the second and third cache levels, and to nothing else.
//
// The last level settles only after tens of megabytes. Skimming gets there several times faster
// than the whole analysis, so the deep bursts of a plain run use it. Both levels see every access
// to their sample of lines, as if there were no level inside them.
#pragma once

#include <cstdint>

#include "engine/clients/memory_tracing/trace_records.hpp"

namespace eaves::engine {

class TraceSkimmer {
 public:
  TraceSkimmer(Cells cells, const memory::Level& second_level);

  void begin_burst() { second_.begin_burst(); }
  void follow(TraceWords trace, memory::Cache& last, bool has_last_settled);

 private:
  void skim_any(const Point& point, const std::uint64_t* words);
  void skim(const Point& point, memory::Line line);

  Cells cells_;
  memory::Cache second_;
  // These hold during follow().
  memory::Cache* last_ = nullptr;
  std::size_t settled_ = 0;  // how many of the two levels
};

}  // namespace eaves::engine
