#include "capture/implied.hpp"

#include <algorithm>
#include <span>

#include "base/counting_sort.hpp"
#include "base/search.hpp"
#include "capture/counter_map.hpp"

namespace eaves::capture {

ImpliedEdges::ImpliedEdges(const Capture& capture) {
  struct Start {
    Address from;
    EdgeId edge;
    RoutineId routine;
  };
  std::vector<Start> starts;
  starts.reserve(capture.implied.size());
  for (const EdgeId id : capture.implied)
    starts.push_back({capture.edges[id].from, id, capture.edges[id].routine});
  const std::vector<std::uint32_t> ends = counting_sort(
      starts, capture.routines.size(), [](const Start& start) { return start.routine.index; });
  const auto those_of = [&](RoutineId id) {
    return std::span(starts).first(ends[id.index]).subspan(id.index == 0 ? 0 : ends[id.index - 1]);
  };
  for (const RoutineId id : capture.routines.ids())
    std::ranges::sort(those_of(id), {}, &Start::from);
  const auto fork_at = [&](RoutineId id, Address instruction) {
    const std::span own = those_of(id);
    const auto at = first_from(own, instruction, &Start::from);
    if (at == own.end() || at->from != instruction) return Id<Fork>{};
    return Id<Fork>{static_cast<std::uint32_t>(&*at - starts.data())};
  };

  ends_.reserve(capture.edges.size());
  targets_.reserve(capture.edges.size());
  for (const Edge& edge : capture.edges) {
    const BasicBlock* basic_block = targets_.emplace_back(
        basic_block_holding(capture.routines[edge.routine].basic_blocks, edge.to));
    ends_.add({edge.arrival == Arrival::branch ? fork_at(edge.routine, edge.from) : Id<Fork>{},
               basic_block != nullptr ? fork_at(edge.routine, basic_block->last()) : Id<Fork>{}});
  }
  forks_.reserve(starts.size());
  // A damaged journal must not cause an endless loop.
  for (const Start& start : starts) {
    const Id<Fork> next = ends_[start.edge].to;
    forks_.add({start.edge, next.index > forks_.size() ? next : Id<Fork>{}});
  }
}

void ImpliedEdges::add(Id<Fork> fork, std::int64_t count) {
  if (!fork) return;
  if (forks_[fork].surplus == 0) pending_.push(fork);
  forks_[fork].surplus += count;
}

void ImpliedEdges::complete(std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : transfers) {
    add(ends_[transfer.edge].from, -transfer.count);
    add(ends_[transfer.edge].to, transfer.count);
  }
  while (!pending_.empty()) {
    Id<Fork> fork = pending_.top();
    pending_.pop();
    std::int64_t count = std::exchange(forks_[fork].surplus, 0);
    // The whole count follows the implied edges, up to the next fork that has a count of its own.
    for (; count != 0 && fork; fork = forks_[fork].next) {
      transfers.push_back({transfers.front().context, forks_[fork].edge, count});
      if (!pending_.empty() && forks_[fork].next >= pending_.top())
        add(forks_[fork].next, std::exchange(count, 0));
    }
  }
}

}  // namespace eaves::capture
