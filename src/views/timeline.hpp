// Works out the Pace of every row from when its threads ran it.
//
// Threads whose windows overlap ran side by side, and took as long as the busiest of them. Such
// clusters follow one another. Ranks always run side by side, as their clocks cannot be compared.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "views/attribute.hpp"
#include "views/tree_merger.hpp"

namespace eaves::views {

class Timeline {
 public:
  void add_thread(Model& model, const Placement& placement,
                  std::span<const profile::Tally* const> tallies);

  // Books the threads added since the last call. No context or code may be added in between.
  void end_rank();

 private:
  struct Window {
    std::int64_t first_ns = std::numeric_limits<std::int64_t>::max();
    std::int64_t last_ns = 0;
    std::int64_t cpu_ns = 0;

    Window& operator+=(const Window& other);
  };
  struct Entry {
    Pace* pace;
    Window window;
  };

  Sparse<Window, Context> own_;
  std::array<Sparse<Window, Context>, 2> of_contexts_;  // by Extent
  std::array<Sparse<Window, Code>, 3> of_codes_;
  std::vector<Entry> entries_;
  std::size_t threads_ = 0;
};

}  // namespace eaves::views
