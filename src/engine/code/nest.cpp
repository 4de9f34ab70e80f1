#include "engine/code/nest.hpp"

#include "engine/code/outline.hpp"

namespace eaves::engine {
namespace {

// Jump tables are not read: a last node leads from every indirect jump to every block that nothing
// else leads to.
flow::Graph graph_of(const Outline& outline, Range code) {
  const auto cases = static_cast<flow::Node>(outline.starts.size());
  flow::Graph graph{std::vector<std::vector<flow::Node>>(cases + 1), {0}};
  for (flow::Node node = 0; node + 1 < cases; ++node) graph.successors[node] = {node + 1};
  for (const Outline::Turn& turn : outline.turns) {
    auto& successors = graph.successors[block_holding(outline.starts, turn.end - 1)];
    if (!turn.falls_through) successors.clear();
    if (code.holds(turn.target)) successors.push_back(block_holding(outline.starts, turn.target));
    if (turn.is_switch) successors.push_back(cases);
  }
  std::vector<bool> is_reached(cases + 1);
  for (const auto& successors : graph.successors)
    for (const flow::Node node : successors) is_reached[node] = true;
  for (flow::Node node = 1; node < cases; ++node) {
    if (is_reached[node]) continue;
    // Without a switch it is a landing pad, or the way back from a cold part: no way into a loop.
    if (is_reached[cases])
      graph.successors[cases].push_back(node);
    else
      graph.successors[node].clear();
  }
  return graph;
}

}  // namespace

Nest::Nest(Range code, x86::Skimmer& skimmer) {
  Outline outline(code, skimmer);
  if (outline.turns.empty()) return;
  nest_ = flow::find_loops(graph_of(outline, code));
  if (!nest_.loops.empty()) starts_ = std::move(outline.starts);
}

flow::LoopId Nest::loop_at(Address instruction) const {
  if (starts_.empty() || instruction < starts_.front()) return {};
  return nest_.innermost[block_holding(starts_, instruction)];
}

bool Nest::holds(flow::LoopId loop, Address instruction) const {
  return instruction >= starts_.front() &&
         nest_.contains(loop, block_holding(starts_, instruction));
}

}  // namespace eaves::engine
