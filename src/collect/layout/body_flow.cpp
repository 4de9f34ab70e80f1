// The control-flow graph of a routine, and its loops. The graph holds the executed blocks, and all
// direct edges between them, taken or not, so that a loop that never went round is still a loop.
#include <algorithm>

#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;
using x86::Flow;

bool jumps_indirectly(const Body& body, const Block& block) {
  const Step& last = body.steps[block.last];
  return last.flow == Flow::jump && last.target == 0;
}

flow::Graph graph_of(Body& body, const Pieces& pieces, binary::Binary* binary) {
  flow::Graph graph;
  graph.successors.resize(body.blocks.size());
  const auto link = [&](BlockId from, BlockId to) {
    if (!from || !to) return;
    if (body.is_tail_call(body.blocks[from], body.blocks[to])) {
      graph.entries.push_back(to.index);
    } else if (body.owners[body.blocks[from].owner].function) {
      graph.successors[from.index].reserve(2);
      graph.successors[from.index].push_back(to.index);
    }
  };

  std::vector<bool> is_resumed(body.blocks.size());
  for (const Coverage::Edge& edge : pieces.edges) {
    const BlockId to = body.block_at(edge.to);
    if (!to) continue;
    if (edge.arrival == Arrival::call) graph.entries.push_back(to.index);
    if (edge.arrival == Arrival::resume) is_resumed[to.index] = true;
    if (edge.arrival != Arrival::branch) continue;
    const BlockId from = body.block_holding(edge.from);
    if (from && jumps_indirectly(body, body.blocks[from])) link(from, to);
  }
  for (const BlockId id : body.blocks.ids()) {
    const Step& last = body.steps[body.blocks[id].last];
    if (last.flow != Flow::call || binary == nullptr) continue;
    const BlockId pad = body.block_at(binary->landing_pad(last.address));
    link(id, pad);
    if (pad) is_resumed[pad.index] = false;
  }
  for (const BlockId id : body.blocks.ids()) {
    const Block& block = body.blocks[id];
    const Step& last = body.steps[block.last];
    if (last.target != 0) link(id, body.block_at(last.target));
    // What follows a call that never returns is unrelated code.
    if (block.next && (last.flow == Flow::next || last.flow == Flow::branch ||
                       (last.flow == Flow::call && is_resumed[block.next.index]))) {
      body.blocks[block.next].previous = id;
      link(id, block.next);
    }
  }
  return graph;
}

// Control can reach code by an unknown edge, as after a longjmp. Edges from such code are dropped,
// so that continuing a loop from there neither counts as an entry nor gives it another header.
void detach_unreachable(Body& body, flow::Graph& graph) {
  std::vector<bool> reached(body.blocks.size());
  for (std::vector<flow::Node> pending = graph.entries; !pending.empty();) {
    const flow::Node node = pending.back();
    pending.pop_back();
    if (reached[node]) continue;
    reached[node] = true;
    pending.insert(pending.end(), graph.successors[node].begin(), graph.successors[node].end());
  }
  for (const BlockId id : body.blocks.ids()) {
    if (reached[id.index]) continue;
    body.blocks[id].is_detached = true;
    std::erase_if(graph.successors[id.index], [&](flow::Node to) { return reached[to]; });
  }
}

// An interpreter whose every case jumps straight to the next has a loop for each subset of the
// cases, and only the outermost means anything. The others are recognised by having several entries
// from indirect jumps.
std::vector<bool> loops_to_show(const Body& body, const ControlFlow& flow) {
  const flow::LoopNest& nest = flow.nest;
  std::vector<bool> shown(nest.loops.size(), true);
  std::vector<bool> has_dispatch(nest.loops.size());
  std::vector<BlockId> edge_in(nest.loops.size());
  std::vector<bool> has_several(nest.loops.size());
  for (const BlockId from : body.blocks.ids()) {
    if (!jumps_indirectly(body, body.blocks[from])) continue;
    for (flow::LoopId loop = nest.innermost[from.index]; loop; loop = nest.loops[loop].parent) {
      has_dispatch[loop.index] = true;
    }
    for (const flow::Node to : flow.graph.successors[from.index]) {
      flow::LoopId around = nest.innermost[from.index];
      for (flow::LoopId loop = nest.innermost[to]; loop; loop = nest.loops[loop].parent) {
        while (around && around.index > loop.index) around = nest.loops[around].parent;
        if (around == loop) break;
        if (edge_in[loop.index] && edge_in[loop.index].index != to) has_several[loop.index] = true;
        edge_in[loop.index] = {to};
      }
    }
  }
  for (const flow::LoopId loop : nest.loops.ids()) {
    shown[loop.index] =
        !nest.loops[loop].parent || !has_dispatch[loop.index] || !has_several[loop.index];
  }
  return shown;
}

}  // namespace

ControlFlow find_control_flow(Body& body, const Pieces& pieces, binary::Binary* binary) {
  ControlFlow flow{graph_of(body, pieces, binary)};
  detach_unreachable(body, flow.graph);
  flow.nest = flow::find_loops(flow.graph);
  flow.is_shown = loops_to_show(body, flow);
  return flow;
}

}  // namespace eaves::collect
