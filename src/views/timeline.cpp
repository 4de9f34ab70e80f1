#include "views/timeline.hpp"

#include <algorithm>
#include <tuple>

namespace eaves::views {

Timeline::Window& Timeline::Window::operator+=(const Window& other) {
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
  cpu_ns += other.cpu_ns;
  return *this;
}

void Timeline::add_thread(Model& model, const Placement& placement,
                          std::span<const profile::Tally* const> tallies) {
  for (const profile::Tally* tally : tallies) {
    if (tally->cpu_ns == 0) continue;
    // Time that no sample places on the clock must not stretch a window back to its start.
    const Window window = tally->last_ns == 0
                              ? Window{.cpu_ns = tally->cpu_ns}
                              : Window{tally->first_ns, tally->last_ns, tally->cpu_ns};
    own_[placement.contexts[tally->node]] += window;
  }
  attribute(model, own_, [&]<typename Row>(Id<Row> id, Extent extent, const Window& window) {
    if constexpr (std::is_same_v<Row, Code>) {
      of_codes_[static_cast<std::size_t>(extent)][id] += window;
    } else {
      of_contexts_[static_cast<std::size_t>(extent)][id] += window;
    }
  });

  const auto gather = [&](auto& by_extent) {
    for (std::size_t extent = 0; extent < by_extent.size(); ++extent) {
      for (const auto id : by_extent[extent].ids()) {
        Effort& effort = effort_of(model, id, static_cast<Extent>(extent));
        entries_.push_back({&effort.pace, by_extent[extent][id]});
      }
      by_extent[extent].clear();
    }
  };
  gather(of_contexts_);
  gather(of_codes_);
  ++threads_;
}

void Timeline::end_rank() {
  if (threads_ > 1) {
    std::ranges::sort(entries_, {}, [](const Entry& entry) {
      return std::tuple(reinterpret_cast<std::uintptr_t>(entry.pace), entry.window.first_ns);
    });
  }
  for (auto at = entries_.begin(); at != entries_.end();) {
    Pace& pace = *at->pace;
    const auto same_row = [&] { return at != entries_.end() && at->pace == &pace; };
    std::int64_t elapsed_ns = 0;
    std::uint32_t most_threads = 0;
    while (same_row()) {
      std::int64_t end_ns = at->window.first_ns;
      std::int64_t busiest_ns = 0;
      std::uint32_t threads = 0;
      for (; same_row() && at->window.first_ns <= end_ns; ++at, ++threads) {
        end_ns = std::max(end_ns, at->window.last_ns);
        busiest_ns = std::max(busiest_ns, at->window.cpu_ns);
      }
      elapsed_ns += busiest_ns;
      most_threads = std::max(most_threads, threads);
    }
    pace.elapsed_ns = std::max(pace.elapsed_ns, elapsed_ns);
    pace.threads += most_threads;
    ++pace.ranks;
  }
  entries_.clear();
  threads_ = 0;
}

}  // namespace eaves::views
