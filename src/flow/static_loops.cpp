#include "flow/static_loops.hpp"

#include <algorithm>
#include <numeric>

#include "base/search.hpp"

namespace eaves::flow {

// The graph has a node for each block, and a last one that stands for all unknown targets.
Graph StaticLoops::graph_of(std::span<const Sweep> parts,
                            const std::function<bool(Address)>& is_tail_call) {
  const auto is_inside = [&](Address address) {
    return std::ranges::any_of(parts, [&](const Sweep& part) { return part.code.holds(address); });
  };
  for (const Sweep& part : parts) {
    starts_.push_back(part.code.start);
    for (const Segment& segment : part.segments) {
      if (!segment.is_fallen_into) starts_.push_back(segment.begin);
      if (segment.flow == x86::Flow::branch && part.code.holds(segment.end))
        starts_.push_back(segment.end);
    }
    for (const Jump& jump : part.jumps)
      if (is_inside(jump.to)) starts_.push_back(jump.to);
  }
  std::ranges::sort(starts_);
  starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());

  const auto unknown = static_cast<Node>(starts_.size());
  Graph graph{std::vector<std::vector<Node>>(unknown + 1), {0}};
  for (Node node = 0; node + 1 < unknown; ++node) graph.successors[node] = {node + 1};
  for (const Sweep& part : parts) {
    for (const Segment& segment : part.segments) {
      if (!segment.falls_through || !part.code.holds(segment.end))
        graph.successors[block_holding(segment.end - 1)].clear();
    }
  }
  for (const Sweep& part : parts) {
    for (const Jump& jump : part.jumps) {
      std::vector<Node>& successors = graph.successors[block_holding(jump.end - 1)];
      if (is_inside(jump.to))
        successors.push_back(block_holding(jump.to));
      else if (jump.to == 0 || !is_tail_call(jump.to))
        successors.push_back(unknown);
    }
  }
  return graph;
}

StaticLoops::StaticLoops(const Sweep& function) {
  Graph graph = graph_of({&function, 1}, [](Address) { return true; });
  const auto unknown = static_cast<Node>(starts_.size());
  std::vector<bool> is_reached(unknown + 1);
  for (const auto& successors : graph.successors)
    for (const Node node : successors) is_reached[node] = true;
  for (Node node = 1; node < unknown; ++node) {
    if (is_reached[node]) continue;
    // Without an indirect jump, the block is a landing pad or the way back from a cold part, and
    // must not count as an entry of a loop.
    if (is_reached[unknown])
      graph.successors[unknown].push_back(node);
    else
      graph.successors[node].clear();
  }
  nest_ = find_loops(graph);
  // The node for unknown targets can be a loop's header, and so needs an address too.
  starts_.push_back(function.code.start + function.code.bytes.size());
  if (nest_.loops.empty()) starts_ = {};
}

StaticLoops::StaticLoops(std::span<const Sweep> parts,
                         const std::function<bool(Address)>& is_tail_call) {
  Graph graph = graph_of(parts, is_tail_call);
  std::vector<Node>& anywhere = graph.successors.back();
  anywhere.resize(starts_.size());
  std::iota(anywhere.begin(), anywhere.end(), 0);
  nest_ = find_loops(graph, 1);
}

Node StaticLoops::block_holding(Address address) const {
  return static_cast<Node>(first_after(starts_, address) - starts_.begin() - 1);
}

LoopId StaticLoops::loop_at(Address instruction) const {
  if (starts_.empty() || instruction < starts_.front()) return {};
  return nest_.innermost[block_holding(instruction)];
}

bool StaticLoops::holds(LoopId loop, Address instruction) const {
  return instruction >= starts_.front() && nest_.contains(loop, block_holding(instruction));
}

}  // namespace eaves::flow
