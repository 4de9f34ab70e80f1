// Flow through a graph in which as much leaves each node as enters it. The flows on the arcs of a
// spanning tree follow from those on the other arcs, so only those need to be measured.
#pragma once

#include <cstdint>
#include <span>

#include "flow/loop_nest.hpp"

namespace eaves::flow {

struct Arc {
  Node from;
  Node to;
  bool measured = false;
  std::int64_t flow = 0;
};

// Marks as measured the cheapest set of arcs that determines all flows. `costs` is by arc.
void choose_measured(Node nodes, std::span<Arc> arcs, std::span<const std::int64_t> costs);

// Works out the flow on every arc that is not measured. Those arcs must hold no cycle. Whatever
// does not balance is left at node 0.
void complete_flows(Node nodes, std::span<Arc> arcs);

}  // namespace eaves::flow
