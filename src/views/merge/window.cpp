#include "views/merge/window.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace eaves::views {
namespace {

// The interval of the clock inside which a thread spent its CPU time.
struct Span {
  std::int64_t begin_ns;
  std::int64_t end_ns;
  std::int64_t cpu_ns;
};

// A sample stands for the time before it. A row that runs only now and then is also likely to have
// run for about one pause between samples before the first and after the last.
Span span_of(const Window& window) {
  const std::int64_t pauses_ns =
      window.last_ns - std::min(window.first_ns, window.last_ns) - window.cpu_ns;
  const std::int64_t margin_ns =
      pauses_ns > 0 && window.samples > 1 ? pauses_ns / (window.samples - 1) : 0;
  const std::int64_t begin_ns = std::min(window.first_ns, window.last_ns - window.cpu_ns);
  return {begin_ns - margin_ns, window.last_ns + margin_ns, window.cpu_ns};
}

// Returns the least wall time in which each span can spend its CPU time. The method is greedy: it
// takes the spans in the order of their ends, and marks as busy the time that a span still lacks,
// as late in the span as possible, since later spans are most likely to overlap there.
std::int64_t least_busy_ns(std::span<const Span> spans) {
  struct Busy {
    std::int64_t begin_ns;
    std::int64_t end_ns;
    std::int64_t before_ns;  // the length of all earlier ones
  };
  std::vector<Busy> busy;  // disjoint, and in order
  std::int64_t total_ns = 0;
  for (const Span& span : spans) {
    const auto first = std::ranges::upper_bound(busy, span.begin_ns, {}, &Busy::end_ns);
    const std::int64_t outside_ns =
        first == busy.end()
            ? total_ns
            : first->before_ns + std::max<std::int64_t>(span.begin_ns - first->begin_ns, 0);
    const std::int64_t lacking_ns = span.cpu_ns - (total_ns - outside_ns);
    if (lacking_ns <= 0) continue;
    std::int64_t length_ns = lacking_ns;
    for (; !busy.empty() && busy.back().end_ns >= span.end_ns - length_ns; busy.pop_back())
      length_ns += busy.back().end_ns - busy.back().begin_ns;
    total_ns += lacking_ns;
    busy.push_back({span.end_ns - length_ns, span.end_ns, total_ns - length_ns});
  }
  return total_ns;
}

// A thread that takes over from another overlaps it a little, so each span's last tenth is left
// out.
std::uint32_t most_at_once(std::span<const Span> spans) {
  std::vector<std::pair<std::int64_t, int>> changes;
  changes.reserve(2 * spans.size());
  for (const Span& span : spans) {
    changes.emplace_back(span.begin_ns, 1);
    changes.emplace_back(span.end_ns - (span.end_ns - span.begin_ns) / 10, -1);
  }
  std::ranges::sort(changes);
  int open = 0;
  int most = 0;
  for (const auto& [time_ns, change] : changes) most = std::max(most, open += change);
  return most;
}

}  // namespace

Window& Window::operator+=(const Window& other) {
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
  cpu_ns += other.cpu_ns;
  samples += other.samples;
  return *this;
}

Timing timing_of(std::span<const Window> windows) {
  if (windows.size() == 1) return {windows.front().cpu_ns, 1, 1};
  std::vector<Span> spans(windows.size());
  std::ranges::transform(windows, spans.begin(), span_of);
  std::ranges::sort(spans, {}, &Span::end_ns);
  const std::int64_t elapsed_ns = least_busy_ns(spans);

  // The roofs must be for no fewer threads than were busy on average, give or take a twentieth.
  double mean = 0;
  for (const Span& span : spans)
    mean += static_cast<double>(span.cpu_ns) / static_cast<double>(elapsed_ns);
  const auto needed = static_cast<std::uint32_t>(std::ceil(0.95 * mean));
  return {elapsed_ns, std::max(most_at_once(spans), needed), 1};
}

}  // namespace eaves::views
