#include "views/merge/timeline.hpp"

#include <algorithm>
#include <tuple>

#include "profile/probe_share.hpp"

namespace eaves::views {

void Timeline::begin_rank(const std::string& host) {
  // The windows are flushed between hosts, so memory grows only with the ranks of one host. That is
  // exact where each host has consecutive ranks. Otherwise, a host's later ranks count as running
  // side by side with its earlier ones.
  constexpr std::size_t many_entries = 200'000;
  const std::uint32_t next = hosts_.try_emplace(host, hosts_.size()).first->second;
  if (next != host_ && entries_.size() > many_entries) flush();
  host_ = next;
}

void Timeline::add_thread(const Placement& placement,
                          std::span<const profile::Tally* const> tallies) {
  Window whole;
  for (const profile::Tally* tally : tallies) {
    const std::int64_t cpu_ns = profile::program_ns(*tally);
    if (cpu_ns == 0) continue;
    // Time that no sample places on the clock must not stretch a window back to its start.
    const Window window = tally->last_ns == 0
                              ? Window{.cpu_ns = cpu_ns}
                              : Window{tally->first_ns, tally->last_ns, cpu_ns, tally->samples};
    const ContextId context = placement.contexts[tally->node];
    own_[context] += window;
    if (!model_[model_[context].code].is_overhead()) whole += window;
  }
  if (whole.cpu_ns != 0) entries_.push_back({{Row::Kind::program}, host_, whole});
  attribute(model_, own_, [&]<typename Key>(Id<Key> id, Extent extent, const Window& window) {
    if constexpr (std::is_same_v<Key, Code>) {
      of_codes_[static_cast<std::size_t>(extent)][id] += window;
    } else {
      of_contexts_[static_cast<std::size_t>(extent)][id] += window;
    }
  });

  const auto gather = [&](auto& by_extent, Row::Kind kind) {
    for (std::size_t extent = 0; extent < by_extent.size(); ++extent) {
      for (const auto id : by_extent[extent].ids())
        entries_.push_back(
            {{kind, static_cast<Extent>(extent), id.index}, host_, by_extent[extent][id]});
      by_extent[extent].clear();
    }
  };
  gather(of_contexts_, Row::Kind::context);
  gather(of_codes_, Row::Kind::code);
  ++threads_;
}

Timing& Timeline::timing_at(Row row) {
  switch (row.kind) {
    case Row::Kind::context: return cost_at(model_, ContextId{row.index}, row.extent).timing;
    case Row::Kind::code: return cost_at(model_, CodeId{row.index}, row.extent).timing;
    default: return model_.timing;
  }
}

void Timeline::flush() {
  const auto key = [](const Entry& entry) { return std::tie(entry.row, entry.host); };
  if (threads_ > 1) std::ranges::sort(entries_, {}, key);
  std::vector<Window> windows;
  for (auto at = entries_.begin(); at != entries_.end();) {
    const Entry& first = *at;
    for (windows.clear(); at != entries_.end() && key(*at) == key(first); ++at)
      windows.push_back(at->window);
    const Timing own = timing_of(windows);
    Timing& timing = timing_at(first.row);
    timing.elapsed_ns = std::max(timing.elapsed_ns, own.elapsed_ns);
    timing.threads += own.threads;
    timing.hosts += own.hosts;
  }
  entries_.clear();
  threads_ = 0;
}

}  // namespace eaves::views
