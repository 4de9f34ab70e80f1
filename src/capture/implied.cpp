#include "capture/implied.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

#include "capture/legend.hpp"

namespace eaves::capture {
namespace {

// For a counting sort: where the items of each key begin, in the order of their keys.
template <typename Items, typename Key>
std::vector<std::uint32_t> starts_of(const Items& items, std::size_t keys, Key key) {
  std::vector<std::uint32_t> starts(keys + 1);
  for (const auto& item : items) ++starts[key(item) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

ImpliedEdges::ImpliedEdges(const Capture& capture, std::vector<WayId> implied) {
  const auto from = [&](WayId id) { return capture.ways[id].from; };
  const auto routine = [&](WayId id) { return capture.ways[id].routine.index; };
  std::ranges::sort(implied, {}, [&](WayId id) { return std::pair(routine(id), from(id)); });
  const std::vector<std::uint32_t> firsts = starts_of(implied, capture.routines.size(), routine);
  const auto fork_at = [&](RoutineId id, Address instruction) {
    const auto end = implied.begin() + firsts[id.index + 1];
    const auto at =
        std::ranges::lower_bound(implied.begin() + firsts[id.index], end, instruction, {}, from);
    if (at == end || from(*at) != instruction) return Id<Fork>{};
    return Id<Fork>{static_cast<std::uint32_t>(at - implied.begin())};
  };

  ends_.reserve(capture.ways.size());
  for (const Way& way : capture.ways) {
    const Run* run = run_holding(capture.routines[way.routine].runs, way.to);
    ends_.add({way.arrival == Arrival::branch ? fork_at(way.routine, way.from) : Id<Fork>{},
               run != nullptr ? fork_at(way.routine, run->last()) : Id<Fork>{}});
  }
  // A damaged journal must not send us round in a circle.
  for (const WayId way : implied)
    forks_.add({way, ends_[way].to.index > forks_.size() ? ends_[way].to : Id<Fork>{}});

  std::vector<std::uint32_t> next = starts_of(capture.contexts, capture.routines.size(),
                                              [](const Context& c) { return c.routine.index; });
  ranks_.reserve(capture.contexts.size());
  for (const Context& context : capture.contexts) ranks_.add(next[context.routine.index]++);
}

std::vector<Transfer> ImpliedEdges::in_order(const std::vector<Transfer>& transfers) const {
  const auto rank = [&](const Transfer& transfer) { return ranks_[transfer.context]; };
  std::vector<std::uint32_t> next = starts_of(transfers, ranks_.size(), rank);
  std::vector<Transfer> sorted(transfers.size());
  for (const Transfer& transfer : transfers) sorted[next[rank(transfer)]++] = transfer;
  return sorted;
}

std::vector<Transfer> ImpliedEdges::complete(const std::vector<Transfer>& counted) const {
  const std::vector<Transfer> sorted = in_order(counted);
  std::vector<Transfer> all;
  all.reserve(4 * sorted.size());

  Table<std::int64_t, Fork> surplus(forks_.size());
  std::priority_queue<Id<Fork>, std::vector<Id<Fork>>, std::greater<>> pending;
  const auto add = [&](Id<Fork> fork, std::int64_t count) {
    if (!fork) return;
    if (surplus[fork] == 0) pending.push(fork);
    surplus[fork] += count;
  };
  for (auto transfer = sorted.begin(); transfer != sorted.end();) {
    const ContextId context = transfer->context;
    for (; transfer != sorted.end() && transfer->context == context; ++transfer) {
      all.push_back(*transfer);
      add(ends_[transfer->way].from, -transfer->count);
      add(ends_[transfer->way].to, transfer->count);
    }
    while (!pending.empty()) {
      Id<Fork> fork = pending.top();
      pending.pop();
      std::int64_t count = std::exchange(surplus[fork], 0);
      // Up to the next fork that has anything of its own, all of it goes the same way.
      for (; count != 0 && fork; fork = forks_[fork].next) {
        all.push_back({context, forks_[fork].way, count});
        if (!pending.empty() && forks_[fork].next >= pending.top())
          add(forks_[fork].next, std::exchange(count, 0));
      }
    }
  }
  return all;
}

}  // namespace eaves::capture
