// Works out the Timing of every row from when its threads ran it.
//
// All that is known of a thread in a row is its CPU time and its window, from its first sample to
// its last. The threads, processes and ranks of a host share a clock, and their elapsed time is the
// least in which each can have spent its CPU time inside its window. So those whose windows
// coincide take as long as the busiest, and the times of those that never overlap add up.
// The clocks of different hosts cannot be compared, so hosts are taken to run side by side.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "views/merge/tree_merger.hpp"
#include "views/merge/window.hpp"
#include "views/model/attribute.hpp"

namespace eaves::views {

class Timeline {
 public:
  explicit Timeline(Model& model) : model_(model) {}

  // The threads that follow are of a rank on this host.
  void begin_rank(const std::string& host);
  void add_thread(const Placement& placement, std::span<const profile::Tally* const> tallies);

  // Works out the timing of the threads added since the last call, and adds it to the model.
  void flush();

 private:
  struct Row {
    enum class Kind : std::uint8_t { context, code, program };

    Kind kind;
    Extent extent = Extent::total;
    std::uint32_t index = 0;

    auto operator<=>(const Row&) const = default;
  };
  struct Entry {
    Row row;
    std::uint32_t host;
    Window window;
  };

  Timing& timing_at(Row row);

  Model& model_;
  std::map<std::string, std::uint32_t> hosts_;
  std::uint32_t host_ = 0;
  Sparse<Window, Context> own_;
  std::array<Sparse<Window, Context>, 2> of_contexts_;  // by Extent
  std::array<Sparse<Window, Code>, 3> of_codes_;
  std::vector<Entry> entries_;
  std::size_t threads_ = 0;
};

}  // namespace eaves::views
