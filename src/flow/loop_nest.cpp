#include "flow/loop_nest.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "base/counting_sort.hpp"

namespace eaves::flow {
namespace {

class NestBuilder {
 public:
  explicit NestBuilder(const Graph& graph)
      : graph_(graph),
        is_entry_(graph.successors.size()),
        order_(graph.successors.size()),
        lowest_(graph.successors.size()) {
    nest_.innermost.resize(graph.successors.size());
    for (Node from = 0; from < graph.successors.size(); ++from) {
      for (const Node to : graph.successors[from]) edges_.push_back({from, to});
    }
    edge_ends_ = counting_sort(edges_, graph.successors.size(), [](Edge edge) { return edge.to; });
    for (const Node entry : graph.entries) is_entry_[entry] = true;
  }

  LoopNest build(std::uint32_t depth) && {
    std::vector<Node> all(graph_.successors.size());
    std::iota(all.begin(), all.end(), 0);
    split({}, all);
    for (LoopId loop{0}; loop.index < nest_.loops.size(); ++loop.index) {
      if (nest_.loops[loop].depth < depth) split(loop, std::vector(nest_.loops[loop].nodes));
    }
    return std::move(nest_);
  }

 private:
  static constexpr std::uint32_t unseen = 0;
  static constexpr std::uint32_t finished = UINT32_MAX;

  struct Edge {
    Node from;
    Node to;
  };

  [[nodiscard]] std::span<const Edge> edges_into(Node node) const {
    return std::span(edges_).first(edge_ends_[node]).subspan(node == 0 ? 0 : edge_ends_[node - 1]);
  }

  // Adds the loops that lie directly in `outer`, by Tarjan's algorithm without recursion.
  void split(LoopId outer, const std::vector<Node>& nodes) {
    for (const Node node : nodes) order_[node] = unseen;
    // Every other node is `finished` by now. Marking the header so as well cuts the back edges.
    if (outer) order_[nest_.loops[outer].header] = finished;
    for (const Node node : nodes) {
      if (order_[node] == unseen) search(outer, node);
    }
  }

  void search(LoopId outer, Node root) {
    const auto visit = [&](Node node) {
      open_.push_back(node);
      order_[node] = lowest_[node] = ++visited_;
      path_.emplace_back(node, 0);
    };
    visit(root);
    while (!path_.empty()) {
      const auto [node, next] = path_.back();
      if (next < graph_.successors[node].size()) {
        ++path_.back().second;
        const Node successor = graph_.successors[node][next];
        if (order_[successor] == unseen)
          visit(successor);
        else
          lowest_[node] = std::min(lowest_[node], order_[successor]);
        continue;
      }
      path_.pop_back();
      if (lowest_[node] == order_[node])
        close_component(outer, node);
      else
        lowest_[path_.back().first] = std::min(lowest_[path_.back().first], lowest_[node]);
    }
  }

  void close_component(LoopId outer, Node first) {
    const auto start = std::find(open_.rbegin(), open_.rend(), first).base() - 1;
    for (auto it = start; it != open_.end(); ++it) order_[*it] = finished;
    const auto& successors = graph_.successors[first];
    if (open_.back() != first || std::ranges::find(successors, first) != successors.end()) {
      add_loop(outer, {start, open_.end()});
    }
    open_.erase(start, open_.end());
  }

  void add_loop(LoopId outer, std::vector<Node> nodes) {
    std::ranges::sort(nodes);
    const LoopId id{static_cast<std::uint32_t>(nest_.loops.size())};
    for (const Node node : nodes) nest_.innermost[node] = id;
    const auto entered = std::ranges::find_if(nodes, [&](Node node) {
      return is_entry_[node] || std::ranges::any_of(edges_into(node), [&](Edge edge) {
               return nest_.innermost[edge.from] != id;
             });
    });
    const Node header = entered != nodes.end() ? *entered : nodes.front();
    const std::uint32_t depth = outer ? nest_.loops[outer].depth + 1 : 1;
    nest_.loops.add({outer, header, depth, std::move(nodes)});
  }

  const Graph& graph_;
  std::vector<Edge> edges_;  // by the node that they lead to
  std::vector<std::uint32_t> edge_ends_;
  std::vector<std::pair<Node, std::size_t>> path_;  // for search()
  std::vector<bool> is_entry_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> lowest_;
  std::vector<Node> open_;
  std::uint32_t visited_ = 0;
  LoopNest nest_;
};

}  // namespace

bool LoopNest::contains(LoopId loop, Node node) const {
  LoopId around = innermost[node];
  while (around && around.index > loop.index) around = loops[around].parent;
  return around == loop;
}

LoopNest find_loops(const Graph& graph, std::uint32_t depth) {
  // A cycle has an edge that does not lead to a later node, and most functions have no such edge.
  for (Node from = 0; from < graph.successors.size(); ++from)
    if (std::ranges::any_of(graph.successors[from], [&](Node to) { return to <= from; }))
      return NestBuilder(graph).build(depth);
  LoopNest nest;
  nest.innermost.resize(graph.successors.size());
  return nest;
}

}  // namespace eaves::flow
