#include "flow/circulation.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace eaves::flow {

// Kruskal's algorithm: the tree takes the dearest arcs.
void choose_measured(Node nodes, std::span<Arc> arcs, std::span<const std::int64_t> costs) {
  std::vector<std::size_t> order(arcs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t arc) { return costs[arc]; });

  std::vector<Node> leader(nodes);
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](Node node) {
    while (leader[node] != node) node = leader[node] = leader[leader[node]];
    return node;
  };
  for (const std::size_t index : order) {
    Arc& arc = arcs[index];
    const Node from = find(arc.from);
    const Node to = find(arc.to);
    arc.measured = from == to;
    leader[from] = to;
  }
}

// Peels the tree from its leaves: a node with one unknown arc left gives that arc's flow.
void complete_flows(Node nodes, std::span<Arc> arcs) {
  struct Balance {
    std::int64_t surplus = 0;  // known inflow less known outflow
    std::uint32_t unknown = 0;
    std::size_t last_unknown = 0;  // the xor of their indices
  };
  std::vector<Balance> balances(nodes);
  const auto book = [&](const Arc& arc) {
    balances[arc.from].surplus -= arc.flow;
    balances[arc.to].surplus += arc.flow;
  };
  for (std::size_t index = 0; index < arcs.size(); ++index) {
    if (arcs[index].measured) {
      book(arcs[index]);
      continue;
    }
    for (const Node end : {arcs[index].from, arcs[index].to}) {
      ++balances[end].unknown;
      balances[end].last_unknown ^= index;
    }
  }
  for (Node start = 1; start < nodes; ++start) {
    for (Node leaf = start; leaf != 0 && balances[leaf].unknown == 1;) {
      const std::size_t index = balances[leaf].last_unknown;
      Arc& arc = arcs[index];
      arc.flow = arc.from == leaf ? balances[leaf].surplus : -balances[leaf].surplus;
      book(arc);
      balances[leaf].unknown = 0;
      leaf = arc.from == leaf ? arc.to : arc.from;
      --balances[leaf].unknown;
      balances[leaf].last_unknown ^= index;
    }
  }
}

}  // namespace eaves::flow
