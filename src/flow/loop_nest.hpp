// The loops of a control-flow graph, reducible or not.
//
// A loop is a strongly connected set of nodes. Its inner loops are those that remain when the edges
// back to its header are taken away.
#pragma once

#include <cstdint>
#include <vector>

#include "base/id.hpp"

namespace eaves::flow {

using Node = std::uint32_t;

struct Graph {
  std::vector<std::vector<Node>> successors;
  // Where control comes in from outside.
  std::vector<Node> entries;
};

struct Loop {
  Id<Loop> parent;
  // The node at which the loop is entered; of several, the lowest.
  Node header;
  std::uint32_t depth;      // 1 for an outermost loop
  std::vector<Node> nodes;  // in order, those of inner loops included
};
using LoopId = Id<Loop>;

struct LoopNest {
  Table<Loop> loops;              // a loop comes before its inner loops
  std::vector<LoopId> innermost;  // by node

  [[nodiscard]] bool contains(LoopId loop, Node node) const;
  [[nodiscard]] std::uint32_t depth(Node node) const {
    return innermost[node] ? loops[innermost[node]].depth : 0;
  }
};

// Leaves out those that are nested deeper than `depth`.
LoopNest find_loops(const Graph& graph, std::uint32_t depth = UINT32_MAX);

}  // namespace eaves::flow
