// Runs the passes over a thread's trace that look for stalls, each on a part of the buffers.
#pragma once

#include <memory>
#include <vector>

#include "engine/clients/memory_tracing/hot_spots.hpp"
#include "engine/clients/memory_tracing/stalls/shared_lines.hpp"
#include "engine/clients/memory_tracing/stalls/stall_model.hpp"
#include "engine/core/lock.hpp"

namespace eaves::engine {

// What the tracer wants of the next buffer.
struct Passes {
  bool skims = false;          // in place of the strides and the whole cache model
  bool models_stalls = false;  // on some buffers
  bool is_exact = false;
  bool has_huge_pages = false;
  bool has_other_threads = false;
  PublishedLines* shared_lines = nullptr;  // null if they are not to be searched for
  HotSpots* hot_spots = nullptr;           // null if none are kept
};

class StallSearch {
 public:
  StallSearch(Cells cells, const memory::Geometry& geometry, std::uint32_t thread, Lock& lock)
      : cells_(cells), geometry_(geometry), thread_(thread), lock_(lock) {}

  void begin_burst();
  // These two bracket the cache model's pass over a buffer. `words` counts those of the burst.
  void prepare(const Passes& passes, memory::Hierarchy& caches, std::uint64_t words);
  void follow(const Passes& passes, memory::Hierarchy& caches, TraceWords trace);

  void search_shared_lines(const Passes& passes, TraceWords trace);

 private:
  Cells cells_;
  const memory::Geometry& geometry_;
  std::uint32_t thread_;
  Lock& lock_;  // the engine's, which allocating needs
  // These are large, and are made when they are first needed.
  std::unique_ptr<StallModel> model_;
  std::unique_ptr<SharingSearch> sharing_;
  std::vector<memory::Miss> misses_;
  bool is_modelled_ = false;  // the current buffer
  std::uint64_t modelled_words_ = 0;
};

}  // namespace eaves::engine
