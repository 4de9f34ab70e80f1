#include "engine/optimise/edge_counts.hpp"

#include <algorithm>
#include <vector>

#include "engine/code/routine.hpp"
#include "flow/circulation.hpp"

namespace eaves::engine {
namespace {

// A link's count does not say which tier it led into. For a link that now leads into optimised
// code, the baseline arrivals are therefore those that were saved when that code was made.
Arrivals arrivals_by_links(const Context& context, Thread& thread) {
  Arrivals arrivals;
  for (const Link* link = context.incoming; link != nullptr; link = link->next_incoming)
    if (!link->follows_stop())
      arrivals[link->target] +=
          thread.counter(link->counter) + static_cast<std::int64_t>(link->times_counted_early);
  if (context.unit == nullptr) return arrivals;
  for (auto& [address, count] : arrivals) {
    if (!context.unit->entries.contains(address)) continue;
    const auto earlier = context.unit->baseline_arrivals.find(address);
    count = earlier != context.unit->baseline_arrivals.end() ? earlier->second : 0;
  }
  return arrivals;
}

void add_implied(EdgeCounts& edge_counts, const Routine& routine, const Arrivals& arrivals) {
  std::map<Address, std::int64_t> surplus;  // by the last instruction of a basic block
  const auto arrive = [&](Address address, std::int64_t count) {
    if (const BasicBlock* basic_block = routine.basic_block_at(address))
      surplus[basic_block->last] += count;
  };
  for (const auto& [address, count] : arrivals) arrive(address, count);
  for (const auto& [move, count] : edge_counts) surplus[move.first] -= count;
  for (auto next = surplus.begin(); next != surplus.end(); ++next) {
    const auto [from, count] = *next;
    const auto edge = std::ranges::lower_bound(routine.implied, from, {}, &Routine::Edge::from);
    if (count <= 0 || edge == routine.implied.end() || edge->from != from) continue;
    edge_counts[{from, edge->to}] += count;
    arrive(edge->to, count);
  }
}

}  // namespace

std::int64_t passes_of(const Link& link, Thread& thread) {
  return std::max<std::int64_t>(thread.counter(link.counter), 0);
}

EdgeCounts optimised_edge_counts(const Context& context, Thread& thread) {
  if (context.unit == nullptr) return {};
  const Unit& unit = *context.unit;
  std::vector<flow::Arc> arcs;
  arcs.reserve(unit.arcs.size());
  for (const format::Arc& arc : unit.arcs)
    arcs.push_back({arc.from, arc.to, arc.counter != 0,
                    arc.counter != 0 ? thread.counter(arc.counter) / arc.unit : 0});
  flow::complete_flows(unit.nodes, arcs);

  EdgeCounts edge_counts = unit.earlier;
  for (std::size_t i = 0; i < arcs.size(); ++i)
    if (const format::Meaning& meaning = unit.arcs[i].meaning;
        meaning.from != 0 && arcs[i].flow > 0)
      edge_counts[{meaning.from, meaning.to}] += arcs[i].flow;
  return edge_counts;
}

EdgeCounts baseline_edge_counts(const Context& context, Thread& thread, Arrivals& arrivals) {
  const Routine& routine = *context.routine;
  Arrivals all = arrivals = arrivals_by_links(context, thread);
  EdgeCounts edge_counts;
  for (std::uint32_t index = 0; index < routine.slots.size(); ++index) {
    const auto [from, to] = routine.slots[index];
    const std::uint32_t slot = format::fixed_slots + index;
    if (from == 0 || to == 0 || !context.has_page(slot)) continue;
    if (const std::int64_t count = thread.counter(context.counter(slot))) {
      edge_counts[{from, to}] += count;
      all[to] += count;
    }
  }
  for (const Link* link = context.outgoing; link != nullptr; link = link->next_outgoing)
    if (meaning_of(*link).from != 0)
      edge_counts[{link->from, link->target}] += passes_of(*link, thread);
  add_implied(edge_counts, routine, all);
  return edge_counts;
}

}  // namespace eaves::engine
