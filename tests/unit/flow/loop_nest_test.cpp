#include "flow/loop_nest.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace eaves::flow {
namespace {

using ::testing::ElementsAre;
using Nodes = std::vector<Node>;

Nodes all_nodes(const Graph& graph) {
  Nodes nodes(graph.successors.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

bool has(const Nodes& nodes, Node node) { return std::ranges::find(nodes, node) != nodes.end(); }

// By at least one edge, without leaving `within`.
std::set<Node> reachable(const Graph& graph, const Nodes& within, Node start) {
  std::set<Node> reached;
  for (Nodes pending{start}; !pending.empty();) {
    const Node from = pending.back();
    pending.pop_back();
    for (const Node to : graph.successors[from]) {
      if (has(within, to) && reached.insert(to).second) pending.push_back(to);
    }
  }
  return reached;
}

// The definition of a loop, in the slowest and plainest way.
std::set<Nodes> cycles_within(const Graph& graph, const Nodes& within) {
  std::set<Nodes> cycles;
  for (const Node node : within) {
    Nodes cycle;
    for (const Node other : reachable(graph, within, node)) {
      if (reachable(graph, within, other).contains(node)) cycle.push_back(other);
    }
    if (!cycle.empty()) cycles.insert(cycle);
  }
  return cycles;
}

Node lowest_entered(const Graph& graph, const Nodes& loop) {
  std::set<Node> entered(graph.entries.begin(), graph.entries.end());
  for (const Node from : all_nodes(graph)) {
    if (!has(loop, from))
      entered.insert(graph.successors[from].begin(), graph.successors[from].end());
  }
  const auto found = std::ranges::find_first_of(loop, entered);
  return found != loop.end() ? *found : loop.front();
}

std::set<Nodes> loops_in(const LoopNest& nest, LoopId parent) {
  std::set<Nodes> loops;
  for (const Loop& loop : nest.loops) {
    if (loop.parent == parent) RC_ASSERT(loops.insert(loop.nodes).second);
  }
  return loops;
}

Graph any_graph() {
  const auto below = [](Node limit) {
    return *rc::gen::resize(100, rc::gen::inRange<Node>(0, limit));
  };
  const Node size = 1 + below(12);
  Graph graph{.successors = std::vector<Nodes>(size)};
  for (Nodes& successors : graph.successors) {
    for (Node edges = below(4); edges > 0; --edges) successors.push_back(below(size));
  }
  for (Node entries = below(3); entries > 0; --entries) graph.entries.push_back(below(size));
  return graph;
}

TEST(LoopNest, MeetsItsDefinitionOnAnyGraph) {
  EXPECT_TRUE(rc::check([] {
    const Graph graph = any_graph();
    const LoopNest nest = find_loops(graph);
    RC_ASSERT(loops_in(nest, {}) == cycles_within(graph, all_nodes(graph)));
    for (const LoopId id : nest.loops.ids()) {
      const Loop& loop = nest.loops[id];
      RC_ASSERT(loop.header == lowest_entered(graph, loop.nodes));
      Nodes body = loop.nodes;
      std::erase(body, loop.header);
      RC_ASSERT(loops_in(nest, id) == cycles_within(graph, body));
    }
  }));
}

TEST(LoopNest, AnswersQueriesAsItsNodeListsDo) {
  EXPECT_TRUE(rc::check([] {
    const Graph graph = any_graph();
    const LoopNest nest = find_loops(graph);
    for (const Node node : all_nodes(graph)) {
      LoopId innermost;
      std::uint32_t depth = 0;
      for (const LoopId id : nest.loops.ids()) {
        const Loop& loop = nest.loops[id];
        RC_ASSERT(nest.contains(id, node) == has(loop.nodes, node));
        if (!has(loop.nodes, node)) continue;
        RC_ASSERT(loop.parent.index == innermost.index);
        RC_ASSERT(loop.depth == ++depth);
        innermost = id;
      }
      RC_ASSERT(nest.innermost[node].index == innermost.index);
      RC_ASSERT(nest.depth(node) == depth);
    }
  }));
}

TEST(LoopNest, HeaderIsWhereARotatedLoopIsEntered) {
  const LoopNest nest = find_loops({.successors = {{2}, {2}, {1, 3}, {}}, .entries = {0}});
  ASSERT_EQ(nest.loops.size(), 1);
  EXPECT_EQ(nest.loops.front().header, 2);
  EXPECT_THAT(nest.loops.front().nodes, ElementsAre(1, 2));
}

TEST(LoopNest, AnIrreducibleLoopIsOneLoop) {
  const LoopNest nest = find_loops({.successors = {{1, 2}, {2}, {1}}, .entries = {0}});
  ASSERT_EQ(nest.loops.size(), 1);
  EXPECT_EQ(nest.loops.front().header, 1);
}

TEST(LoopNest, ALongCycleDoesNotOverflowTheStack) {
  constexpr Node size = 200'000;
  Graph graph{.entries = {0}};
  for (Node node = 0; node < size; ++node) graph.successors.push_back({(node + 1) % size});
  const LoopNest nest = find_loops(graph);
  ASSERT_EQ(nest.loops.size(), 1);
  EXPECT_EQ(nest.loops.front().nodes.size(), size);
}

}  // namespace
}  // namespace eaves::flow
