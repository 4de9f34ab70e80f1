#include "engine/translate/traffic.hpp"

#include <algorithm>
#include <vector>

#include "engine/code/routine.hpp"
#include "flow/circulation.hpp"

namespace eaves::engine {
namespace {

// A link's count does not say into which code it led. So one that leads into optimised code keeps
// what it had when that was made.
Arrivals arrivals_by_links(const Context& context, Thread& thread) {
  Arrivals arrivals;
  for (const Link* link = context.incoming; link != nullptr; link = link->next_incoming)
    if (!link->follows_stop())
      arrivals[link->target] +=
          thread.counter(link->counter) + static_cast<std::int64_t>(link->prepaid);
  if (context.unit == nullptr) return arrivals;
  for (auto& [address, count] : arrivals) {
    if (!context.unit->entries.contains(address)) continue;
    const auto earlier = context.unit->generic_arrivals.find(address);
    count = earlier != context.unit->generic_arrivals.end() ? earlier->second : 0;
  }
  return arrivals;
}

void add_implied(Traffic& traffic, const Routine& routine, const Arrivals& arrivals) {
  std::map<Address, std::int64_t> surplus;  // by the last instruction of a run
  const auto arrive = [&](Address address, std::int64_t count) {
    if (const Run* run = routine.run_at(address)) surplus[run->last] += count;
  };
  for (const auto& [address, count] : arrivals) arrive(address, count);
  for (const auto& [move, count] : traffic) surplus[move.first] -= count;
  for (auto next = surplus.begin(); next != surplus.end(); ++next) {
    const auto [from, count] = *next;
    const auto edge = std::ranges::lower_bound(routine.implied, from, {}, &Routine::Edge::from);
    if (count <= 0 || edge == routine.implied.end() || edge->from != from) continue;
    traffic[{from, edge->to}] += count;
    arrive(edge->to, count);
  }
}

}  // namespace

std::int64_t passes_of(const Link& link, Thread& thread) {
  return std::max<std::int64_t>(thread.counter(link.counter), 0);
}

Traffic optimised_traffic(const Context& context, Thread& thread) {
  if (context.unit == nullptr) return {};
  const Unit& unit = *context.unit;
  std::vector<flow::Arc> arcs;
  arcs.reserve(unit.arcs.size());
  for (const format::Arc& arc : unit.arcs)
    arcs.push_back({arc.from, arc.to, arc.counter != 0,
                    arc.counter != 0 ? thread.counter(arc.counter) / arc.unit : 0});
  flow::complete_flows(unit.nodes, arcs);

  Traffic traffic = unit.earlier;
  for (std::size_t i = 0; i < arcs.size(); ++i)
    if (const format::Meaning& meaning = unit.arcs[i].meaning;
        meaning.from != 0 && arcs[i].flow > 0)
      traffic[{meaning.from, meaning.to}] += arcs[i].flow;
  return traffic;
}

Traffic generic_traffic(const Context& context, Thread& thread, Arrivals& arrivals) {
  const Routine& routine = *context.routine;
  Arrivals all = arrivals = arrivals_by_links(context, thread);
  Traffic traffic;
  for (std::uint32_t index = 0; index < routine.slots.size(); ++index) {
    const auto [from, to] = routine.slots[index];
    const std::uint32_t slot = format::fixed_slots + index;
    if (to == 0 || !context.has_page(slot)) continue;
    if (const std::int64_t count = thread.counter(context.counter(slot))) {
      traffic[{from, to}] += count;
      all[to] += count;
    }
  }
  for (const Link* link = context.outgoing; link != nullptr; link = link->next_outgoing)
    if (meaning_of(*link).from != 0)
      traffic[{link->from, link->target}] += passes_of(*link, thread);
  add_implied(traffic, routine, all);
  return traffic;
}

}  // namespace eaves::engine
