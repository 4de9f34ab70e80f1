// Chooses which arcs of a plan get a counter.
#include "engine/engine.hpp"
#include "engine/optimise/plan.hpp"
#include "flow/circulation.hpp"

namespace eaves::engine {
namespace {

using format::Meaning;

// Roughly how many instructions a counter adds in each kind of place.
namespace cost {
constexpr std::int64_t before_flags_die = 1;
constexpr std::int64_t in_free_register = 3;
constexpr std::int64_t with_spill = 5;
// This is dearer than a spill in a block, where a loop can borrow a register instead.
constexpr std::int64_t in_line = 6;
constexpr std::int64_t with_extra_jump = 9;
}  // namespace cost

std::int64_t cost_in(const Block& block) {
  switch (block.insertion.kind) {
    case InsertionPoint::Kind::dead_flags: return cost::before_flags_die;
    case InsertionPoint::Kind::dead_register: return cost::in_free_register;
    default: return cost::with_spill;
  }
}

std::int64_t cost_on(const Block& block, const Edge& edge) {
  if (block.is_indirect()) return cost::in_free_register;
  const bool is_taken = block.edges.size() == 2 && &edge == &block.edges.front();
  return is_taken ? cost::with_extra_jump : cost::in_line;
}

flow::Node end_of(const Edge& edge) { return edge.block ? in_node(edge.block) : 0; }

Meaning meaning_on(const Context& context, const Block& block, const Edge& edge) {
  if (edge.link != nullptr) return meaning_of(*edge.link);
  if (!edge.block || !block.ends_basic_block) return {};
  return {
      block.steps.back().address(), edge.target, context.id, context.id, Meaning::Kind::transfer,
      capture::Arrival::branch};
}

}  // namespace

void place_counters(Engine& engine, const Context& context, Plan& plan) {
  std::vector<flow::Arc> arcs;
  std::vector<std::int64_t> costs;
  std::vector<Counter*> counters;
  const auto add = [&](flow::Arc arc, std::int64_t weight, std::int64_t cost, Counter& counter) {
    arcs.push_back(arc);
    costs.push_back((std::max<std::int64_t>(weight, 0) + 1) * cost);
    counters.push_back(&counter);
  };
  for (const BlockId id : plan.blocks.ids()) {
    Block& block = plan.blocks[id];
    const std::int64_t continued = block.continuation ? block.continuation->weight : 0;
    if (block.continuation)
      add({0, in_node(id)}, continued, cost::in_free_register, block.continuation->counter);
    if (block.entry)
      add({0, in_node(id)}, block.entry->weight - continued, cost::with_extra_jump,
          block.entry->counter);
    add({in_node(id), out_node(id)}, block.weight, cost_in(block), block.counter);
    for (Edge& edge : block.edges)
      add({out_node(id), end_of(edge)}, edge.weight, cost_on(block, edge), edge.counter);

    for (ValueProbeGroup& group : block.value_probes) {
      group.counter = engine.threads.new_counters(1);
      for (const std::size_t step : group.steps)
        engine.journal.add(format::TallyRecord{probe_value_of(context, block.steps[step].address()),
                                               group.counter});
    }
  }
  flow::choose_measured(node_count(plan), arcs, costs);
  for (std::size_t i = 0; i < arcs.size(); ++i)
    if (arcs[i].measured) *counters[i] = engine.threads.new_counters(1);
}

std::vector<format::Arc> record_network(Engine& engine, const Context& context, const Plan& plan) {
  std::vector<format::Arc> network;
  for (const BlockId id : plan.blocks.ids()) {
    const Block& block = plan.blocks[id];
    if (block.continuation)
      network.push_back({{0, block.address(), context.id, context.id, Meaning::Kind::transfer,
                          capture::Arrival::resume},
                         0,
                         in_node(id),
                         block.continuation->counter});
    if (block.entry) network.push_back({{}, 0, in_node(id), block.entry->counter});
    network.push_back({{},
                       in_node(id),
                       out_node(id),
                       block.counter,
                       block.counted_by ? block.counted_by->addend : 1});
    for (const Edge& edge : block.edges)
      network.push_back(
          {meaning_on(context, block, edge), out_node(id), end_of(edge), edge.counter});
  }
  network.shrink_to_fit();
  engine.journal.add(format::NetworkRecord{node_count(plan)},
                     std::span<const format::Arc>(network));
  return network;
}

}  // namespace eaves::engine
