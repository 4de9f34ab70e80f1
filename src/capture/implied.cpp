#include "capture/implied.hpp"

#include <algorithm>
#include <span>

#include "base/counting_sort.hpp"
#include "capture/legend.hpp"

namespace eaves::capture {

ImpliedEdges::ImpliedEdges(const Capture& capture) {
  struct Start {
    Address from;
    WayId way;
    RoutineId routine;
  };
  std::vector<Start> starts;
  starts.reserve(capture.implied.size());
  for (const WayId id : capture.implied)
    starts.push_back({capture.ways[id].from, id, capture.ways[id].routine});
  const std::vector<std::uint32_t> ends = counting_sort(
      starts, capture.routines.size(), [](const Start& start) { return start.routine.index; });
  const auto those_of = [&](RoutineId id) {
    return std::span(starts).first(ends[id.index]).subspan(id.index == 0 ? 0 : ends[id.index - 1]);
  };
  for (const RoutineId id : capture.routines.ids())
    std::ranges::sort(those_of(id), {}, &Start::from);
  const auto fork_at = [&](RoutineId id, Address instruction) {
    const std::span own = those_of(id);
    const auto at = std::ranges::lower_bound(own, instruction, {}, &Start::from);
    if (at == own.end() || at->from != instruction) return Id<Fork>{};
    return Id<Fork>{static_cast<std::uint32_t>(&*at - starts.data())};
  };

  ends_.reserve(capture.ways.size());
  for (const Way& way : capture.ways) {
    const Run* run = run_holding(capture.routines[way.routine].runs, way.to);
    ends_.add({way.arrival == Arrival::branch ? fork_at(way.routine, way.from) : Id<Fork>{},
               run != nullptr ? fork_at(way.routine, run->last()) : Id<Fork>{}});
  }
  // A damaged journal must not send us round in a circle.
  for (const Start& start : starts) {
    const Id<Fork> next = ends_[start.way].to;
    forks_.add({start.way, next.index > forks_.size() ? next : Id<Fork>{}});
  }
}

void ImpliedEdges::add(Id<Fork> fork, std::int64_t count) {
  if (!fork) return;
  if (forks_[fork].surplus == 0) pending_.push(fork);
  forks_[fork].surplus += count;
}

void ImpliedEdges::complete(std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : transfers) {
    add(ends_[transfer.way].from, -transfer.count);
    add(ends_[transfer.way].to, transfer.count);
  }
  while (!pending_.empty()) {
    Id<Fork> fork = pending_.top();
    pending_.pop();
    std::int64_t count = std::exchange(forks_[fork].surplus, 0);
    // Up to the next fork that has anything of its own, all of it goes the same way.
    for (; count != 0 && fork; fork = forks_[fork].next) {
      transfers.push_back({transfers.front().context, forks_[fork].way, count});
      if (!pending_.empty() && forks_[fork].next >= pending_.top())
        add(forks_[fork].next, std::exchange(count, 0));
    }
  }
}

}  // namespace eaves::capture
